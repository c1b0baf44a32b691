/*
 * greedy.h
 *	  Adding the cuboids that speed queries up most for what they cost.
 */
#ifndef CUBOID_GREEDY_H
#define CUBOID_GREEDY_H

#include "selection/policy.h"

#define MAX_GREEDY_CUBOIDS 256

/*
 * Appends up to MAX_GREEDY_CUBOIDS to the "count" cuboids, of which the first is the base cuboid.
 * Returns the new count.
 */
extern int greedy_extend(const CuboidPolicy *policy, Estimator *estimator, CuboidId *cuboids,
						 int count);

#endif
