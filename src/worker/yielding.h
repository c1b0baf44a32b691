/*
 * yielding.h
 *	  Telling, from the lock table, that a worker is in somebody's way.
 */
#ifndef CUBOID_YIELDING_H
#define CUBOID_YIELDING_H

/* Whether a process waits for a lock that this one, or a parallel worker of it, holds. */
extern bool process_blocks_others(int pid);

/*
 * Whether the database is being dropped, renamed, moved or copied.  Those commands wait for no lock
 * of ours: they give its connections five seconds to leave, and then fail.
 */
extern bool database_must_be_empty(Oid database);

#endif
