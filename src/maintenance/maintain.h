/*
 * maintain.h
 *	  Bringing a cube up to date: retention, a build, and merges.
 */
#ifndef CUBOID_MAINTAIN_H
#define CUBOID_MAINTAIN_H

#include "maintenance/refresh.h"

/*
 * In the caller's transaction, which holds cube_lock_for_jobs() and is the owner.  Returns the id
 * of the build, else of the last other job, else 0.
 */
extern int64 cube_update(const Cube *cube, BuildRequest request);

/*
 * Commits after each segment, so it needs a nonatomic SPI connection.  Returns the error that
 * stopped it, or NULL.
 */
extern ErrorData *cube_maintain_in_steps(int64 cube_id);

#endif
