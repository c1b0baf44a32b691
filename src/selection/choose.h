/*
 * choose.h
 *	  Choosing which cuboids to build.
 */
#ifndef CUBOID_CHOOSE_H
#define CUBOID_CHOOSE_H

#include "selection/demand.h"
#include "selection/policy.h"

/*
 * The cuboids to build, by descending id, so the base cuboid is the first.  It and "always" are
 * built even where they exceed the budget.  An infinite budget does not use the estimator.
 */
extern CuboidId *choose_cuboids(const CuboidPolicy *policy, Estimator *estimator, int *count);

#endif
