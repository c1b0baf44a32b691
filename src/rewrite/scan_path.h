/*
 * scan_path.h
 *	  An offer's scan, as the planner sees it: a relation with one path.
 */
#ifndef CUBOID_SCAN_PATH_H
#define CUBOID_SCAN_PATH_H

#include "access/htup.h"

#include "rewrite/offer.h"

/* Replaces the relation's paths. */
extern void scan_path_add(Offer *offer, PlannerInfo *root, RelOptInfo *relation);

/* Once it has a path: whether no condition is left for the executor to test on its rows. */
extern bool scan_applies_all_conditions(const Offer *offer);

/* A row of pg_statistic for a column of the relation, or NULL where the defaults will do. */
extern HeapTuple scan_statistics(const Offer *offer, AttrNumber number);

/* A row of pg_statistic with this alone.  A negative number is a share of the rows. */
extern HeapTuple distinct_statistics(double values_apart);

#endif
