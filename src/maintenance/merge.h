/*
 * merge.h
 *	  Making segments from stored ones.  The caller holds cube_lock_for_jobs() and is the owner.
 *
 * Only the segments that have corrections are read from the sources.  Each returns the id of its
 * job, or 0 if there was nothing to do.
 */
#ifndef CUBOID_MAINTENANCE_MERGE_H
#define CUBOID_MAINTENANCE_MERGE_H

#include "maintenance/inventory.h"

/*
 * Makes one segment of each List in "runs", or of at least one.  Its Segments are neighbours, and
 * the runs ascend.  Releases the inventory.
 */
extern int64 merge_runs(Inventory *inventory, List *runs);

/* Makes one of the segments that lie wholly in the range. */
extern int64 cube_merge_range(const Cube *cube, Range range);

/* Cubes each segment again from its base cuboid, by the present options and demands. */
extern int64 cube_plan_again(const Cube *cube);

#endif
