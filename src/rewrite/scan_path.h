/*
 * scan_path.h
 *	  An offer's scan, as the planner sees it: a relation with one path.
 */
#ifndef CUBOID_SCAN_PATH_H
#define CUBOID_SCAN_PATH_H

#include "rewrite/offer.h"

/* Replaces the relation's paths. */
extern void scan_path_add(Offer *offer, PlannerInfo *root, RelOptInfo *relation);

/* Once it has a path: whether no condition is left for the executor to test on its rows. */
extern bool scan_applies_all_conditions(const Offer *offer);

#endif
