/*
 * merge.h
 *	  Making segments from stored ones.  The caller holds cube_lock_for_jobs() and is the owner.
 *
 * None reads the sources.  Each returns the id of its job, or 0 if there was nothing to do.
 */
#ifndef CUBOID_MAINTENANCE_MERGE_H
#define CUBOID_MAINTENANCE_MERGE_H

#include "maintenance/inventory.h"

/* Makes one segment of each List in "runs".  Its Segments are neighbours, and the runs ascend. */
extern int64 merge_runs(const Inventory *inventory, List *runs);

/* Makes one of the segments that lie wholly in the range. */
extern int64 cube_merge_range(const Cube *cube, Range range);

/* Cubes each segment again from its base cuboid, by the present options and demands. */
extern int64 cube_plan_again(const Cube *cube);

#endif
