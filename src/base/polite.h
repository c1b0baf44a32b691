/*
 * polite.h
 *	  Taking locks that others conflict with, without making anybody wait for long.
 *
 * Whoever queues for a lock holds up all who come later.  So we queue only for moments, and in
 * between wait for the holders' transactions, which holds up nobody.
 */
#ifndef CUBOID_POLITE_H
#define CUBOID_POLITE_H

#include "nodes/pg_list.h"
#include "storage/lockdefs.h"

/*
 * Locks all the relations until the transaction ends.  It gives up with an error after lock_timeout
 * or statement_timeout, in a deadlock, and if others wait for what an earlier call has locked.
 */
extern void lock_politely(List *relids, LOCKMODE mode);

/* One attempt, which may queue for so many milliseconds.  False if it did not get the locks. */
typedef bool (*LockAttempt)(void *argument, int patience);

/* lock_politely() for locks that the attempt takes, perhaps in another process. */
extern void attempt_politely(List *relids, LOCKMODE mode, LockAttempt attempt, void *argument);

/* Takes all of them or none.  Unless they are exclusive, it moves the one that it failed on to the
 * front. */
extern bool try_locks(List *relids, LOCKMODE mode, int patience);

/* Waits, with the same limits, for those whose present locks conflict with the mode. */
extern void await_lockers(List *relids, LOCKMODE mode);

/* Whether this transaction holds that lock on the relation, or a stronger one. */
extern bool holds_lock(Oid relid, LOCKMODE least);

/* Takes a reader's lock.  False if this is a standby, and replay holds it up for over a moment. */
extern bool lock_unless_replayed(Oid relid);

#endif
