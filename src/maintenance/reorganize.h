/*
 * reorganize.h
 *	  Merging and dropping segments.  The caller holds cube_lock_for_jobs() and is the owner.
 *
 * Each returns the id of its last job, or 0 if there was nothing to do.
 */
#ifndef CUBOID_REORGANIZE_H
#define CUBOID_REORGANIZE_H

#include "maintenance/inventory.h"

/* These take the segments that lie wholly in the range. */
extern int64 cube_merge_range(const Cube *cube, Range range);
extern int64 cube_purge_range(const Cube *cube, Range range);

/* Makes at most one merge: by "auto_merge", or else, if allowed, by the default rule. */
extern int64 cube_auto_merge(const Cube *cube, bool allow_default);

/* Cubes each segment again from its base cuboid, by the present options and demands. */
extern int64 cube_plan_again(const Cube *cube);

/* Applies "retention". */
extern int64 cube_expire(const Cube *cube);

#endif
