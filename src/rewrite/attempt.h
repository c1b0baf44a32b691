/*
 * attempt.h
 *	  Rewriting one query level for one cube.
 */
#ifndef CUBOID_ATTEMPT_H
#define CUBOID_ATTEMPT_H

#include "rewrite/match.h"

/*
 * Leaves the level alone.  Unless the result has a miss, its query is the rewritten level, and its
 * scan's entry waits for a name.  The "avoided" lookups are not absorbed.
 */
extern Match *rewrite_for_cube(Query *level, const Cube *cube, bool allow_stale, SourceSet avoided,
							   PlannerInfo *folder);

/* The same, to show what one cuboid stored when it was last built. */
extern Match *rewrite_for_cuboid(Query *level, const Cube *cube, CuboidId cuboid,
								 PlannerInfo *folder);

#endif
