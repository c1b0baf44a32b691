/*
 * demand.h
 *	  The queries that a cube should expect when nothing is known of its use.
 */
#ifndef CUBOID_DEMAND_H
#define CUBOID_DEMAND_H

#include "lattice/rules.h"
#include "planner/estimate.h"

typedef struct Demand
{
	CuboidId cuboid; /* the best that could answer the query */
	double weight;	 /* its share of all queries */
} Demand;

/* The narrowest legal superset, with the dimensions it determines too if that is legal. */
extern CuboidId natural_cuboid(const LatticeRules *rules, const Estimator *estimator,
							   CuboidId wanted);

/* A few thousand different demands at most, always the same for the same arguments. */
extern Demand *expected_demands(const LatticeRules *rules, const Estimator *estimator, int *count);

#endif
