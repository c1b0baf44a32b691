/*
 * demand.h
 *	  The queries that a cube should expect.
 */
#ifndef CUBOID_DEMAND_H
#define CUBOID_DEMAND_H

#include "lattice/rules.h"
#include "selection/estimate.h"
#include "selection/policy.h"

/* The narrowest legal superset, with the dimensions it determines too if that is legal. */
extern CuboidId natural_cuboid(const LatticeRules *rules, const Estimator *estimator,
							   CuboidId wanted);

/*
 * A few thousand different demands at most, always the same for the same arguments.  The
 * observed ones have weights of any scale, and get most of the weight.
 */
extern Demand *expected_demands(const CuboidPolicy *policy, const Estimator *estimator, int *count);

/* Adds up those of the same cuboid, leaves them by ascending id, and returns how many remain. */
extern int demands_merge(Demand *demands, int count);

#endif
