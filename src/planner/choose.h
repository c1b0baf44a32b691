/*
 * choose.h
 *	  Choosing which cuboids to build.
 */
#ifndef CUBOID_CHOOSE_H
#define CUBOID_CHOOSE_H

#include "lattice/rules.h"
#include "planner/estimate.h"

/* What the definition asks for. */
typedef struct CuboidPolicy
{
	LatticeRules *rules;
	double budget; /* as a multiple of the base cuboid's size; infinity for every legal cuboid */
	int always_count;
	CuboidId *always;
	int never_count;
	CuboidId *never;
} CuboidPolicy;

/* The cuboids to build, in any order.  The base cuboid is always one of them. */
extern CuboidId *choose_cuboids(const CuboidPolicy *policy, Estimator *estimator, int *count);

#endif
