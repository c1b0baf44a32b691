/*
 * purge.h
 *	  Dropping segments.  The caller holds cube_lock_for_jobs().
 *
 * Each returns the id of its job, or 0 if there was nothing to drop.
 */
#ifndef CUBOID_PURGE_H
#define CUBOID_PURGE_H

#include "catalog/cube.h"

/* Those that lie wholly in the range.  The cube may be broken. */
extern int64 cube_purge_range(const Cube *cube, Range range);

/* Those that are older than the option "retention". */
extern int64 cube_expire(const Cube *cube);

#endif
