/*
 * disposal.h
 *	  Taking a cube away from its readers, at the last moment.
 *
 * A plan names a cube, and its scan opens the cube's tables by name.  So from planning to the end
 * of its transaction a reader holds a lock on the cube's dictionary table, and whoever drops the
 * cube or changes its format locks that exclusively.  That happens only as the transaction commits.
 * Until then the others use the cube as it was, and see nothing of what is done to it here.
 */
#ifndef CUBOID_DISPOSAL_H
#define CUBOID_DISPOSAL_H

#include "nodes/plannodes.h"

#include "catalog/cube.h"

/* False if the cube was dropped or given another format meanwhile, or a standby is replaying that.
 */
extern bool cube_lock_for_reading(const Cube *cube);

/* The same, with an error for false. */
extern void cube_require_readable(const Cube *cube);

/* Has that lock taken whenever the plan is used again. */
extern void readers_lock_with_plan(const Cube *cube, PlannedStmt *plan);

/* Waits for its present readers.  Call it before any lock that others would queue for. */
extern void readers_await(const Cube *cube);

/* For a change of format.  Disposing of the cube's tables implies it. */
extern void readers_exclude_at_commit(const Cube *cube);

/*
 * Frees the names of these relations of a cube, and what they depend on, and drops them at commit.
 * An error if anything else depends on them.
 */
extern void relations_dispose(const char *cube, List *relids);

/* That error, and nothing else. */
extern void relations_require_unused(const char *cube, List *relids);

/* Whether anything but those relations depends on this one. */
extern bool relation_is_used(Oid relid, List *relids);

/* With its row type and indexes.  The caller holds at least ShareUpdateExclusiveLock. */
extern void relation_rename(Oid relid, const char *name);

#endif
