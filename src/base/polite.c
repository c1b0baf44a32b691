/*
 * polite.c
 *	  Taking locks that others conflict with, without making anybody wait for long.
 */
#include "postgres.h"

#include "access/xact.h"
#include "miscadmin.h"
#include "storage/lmgr.h"
#include "storage/proc.h"
#include "utils/guc.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/timestamp.h"
#include "access/xlog.h"

#include "base/compat.h"
#include "base/polite.h"
#include "base/recover.h"

/* In milliseconds, and all well below the second after which the others look for a deadlock. */
#define FIRST_PATIENCE 50
#define LAST_PATIENCE 400
#define LONGEST_HINDRANCE 400

/* We look this soon, so that a deadlock's victim is us, and so that autovacuum is cancelled. */
#define DEADLOCK_CHECK 10

/* How long a reader on a standby waits for replay, and how often it looks. */
#define STANDBY_PATIENCE 200
#define STANDBY_PAUSE 5

typedef struct Wait
{
	List *relids;
	LOCKMODE mode;
	TimestampTz started;
} Wait;

typedef struct Attempt
{
	List *relids;
	LOCKMODE mode;
	int patience;
	int locked;
} Attempt;

/* The relations that this transaction has locked here, against writers at least. */
static List *hindering;

static void
forget_hindering(void *unused)
{
	hindering = NIL;
}

static void
note_hindering(List *relids)
{
	static MemoryContextCallback on_end = {.func = forget_hindering};
	MemoryContext caller = MemoryContextSwitchTo(TopTransactionContext);

	if (hindering == NIL && relids != NIL)
		MemoryContextRegisterResetCallback(TopTransactionContext, &on_end);
	hindering = list_concat(hindering, relids);
	MemoryContextSwitchTo(caller);
}

static LOCKTAG
tag_of(Oid relid)
{
	LOCKTAG tag;

	SET_LOCKTAG_RELATION(tag, MyDatabaseId, relid);
	return tag;
}

bool
holds_lock(Oid relid, LOCKMODE least)
{
	LOCKTAG tag = tag_of(relid);

	for (LOCKMODE mode = least; mode <= AccessExclusiveLock; mode++)
		if (lock_is_held(&tag, mode))
			return true;
	return false;
}

static bool
others_are_waiting(void)
{
	foreach_oid(relid, hindering)
	{
		LOCKTAG tag = tag_of(relid);

		for (LOCKMODE mode = ShareLock; mode <= AccessExclusiveLock; mode++)
			if (lock_is_held(&tag, mode) && LockHasWaiters(&tag, mode, false))
				return true;
	}
	return false;
}

static void
set_locally(const char *name, int value)
{
	set_config_option(name, psprintf("%d", value), PGC_SUSET, PGC_S_SESSION, GUC_ACTION_SAVE, true,
					  0, false);
}

/* Returns the level for AtEOXact_GUC(). */
static int
limit_next_wait(int milliseconds, bool looks_for_deadlock)
{
	int level = NewGUCNestLevel();

	set_locally("lock_timeout", Max(milliseconds, 1));
	set_locally("deadlock_timeout", looks_for_deadlock ? DEADLOCK_CHECK : 2 * LAST_PATIENCE);
	set_locally("log_lock_waits", false);
	return level;
}

/* A timeout that came with the lock is raised here, where it is expected. */
static void
end_wait(int level)
{
	CHECK_FOR_INTERRUPTS();
	AtEOXact_GUC(false, level);
}

/* False if it timed out, which releases what it had locked. */
static bool
ends_in_time(void (*work)(void *argument), void *argument)
{
	ErrorData *error = run_recoverably(work, argument);

	if (error != NULL && error->sqlerrcode != ERRCODE_LOCK_NOT_AVAILABLE)
		ReThrowError(error);
	return error == NULL;
}

/* A cycle through the attempt's own earlier locks is no deadlock, since the timeout ends it. */
static void
take_locks(void *argument)
{
	Attempt *attempt = argument;
	TimestampTz deadline = TimestampTzPlusMilliseconds(GetCurrentTimestamp(), attempt->patience);

	foreach_oid(relid, attempt->relids)
	{
		if (!ConditionalLockRelationOid(relid, attempt->mode))
		{
			long left = TimestampDifferenceMilliseconds(GetCurrentTimestamp(), deadline);
			int level = limit_next_wait((int) left, attempt->locked == 0);

			LockRelationOid(relid, attempt->mode);
			end_wait(level);
		}
		attempt->locked++;
	}
}

bool
try_locks(List *relids, LOCKMODE mode, int patience)
{
	Attempt attempt = {relids, mode, .patience = patience};

	if (ends_in_time(take_locks, &attempt))
		return true;

	/* These are replayed on standbys, where another order could deadlock with readers. */
	if (mode == AccessExclusiveLock)
		return false;

	Oid contended = list_nth_oid(relids, attempt.locked);

	lfirst_oid(list_nth_cell(relids, attempt.locked)) = linitial_oid(relids);
	linitial_oid(relids) = contended;
	return false;
}

static bool
has_lasted(const Wait *wait, int milliseconds)
{
	return milliseconds > 0 &&
		   TimestampDifferenceExceeds(wait->started, GetCurrentTimestamp(), milliseconds);
}

/* The server turns statement_timeout off for a commit, where we may be. */
static void
check_limits(const Wait *wait)
{
	bool hinders = has_lasted(wait, LONGEST_HINDRANCE) && others_are_waiting();

	if (!hinders && !has_lasted(wait, LockTimeout) && !has_lasted(wait, StatementTimeout))
		return;

	const char *name = get_rel_name(linitial_oid(wait->relids));

	ereport(ERROR, errcode(ERRCODE_LOCK_NOT_AVAILABLE),
			name != NULL ? errmsg("could not obtain lock on relation \"%s\"", name)
						 : errmsg("could not obtain lock on a cube or its tables"),
			hinders ? errdetail("Others are waiting for tables that this transaction has locked.")
					: errdetail("A transaction that uses it outlasted the timeout."),
			errhint("Try again later."));
}

/* As a wait for a lock, it shows in pg_locks and takes part in deadlock detection. */
static void
await_briefly(void *transaction)
{
	int level = limit_next_wait(FIRST_PATIENCE, true);

	(void) VirtualXactLock(*(VirtualTransactionId *) transaction, true);
	end_wait(level);
}

static void
await_holders(const Wait *wait)
{
	foreach_oid(relid, wait->relids)
	{
		LOCKTAG tag = tag_of(relid);
		int count;
		VirtualTransactionId *holders = GetLockConflicts(&tag, wait->mode, &count);

		for (int i = 0; i < count; i++)
			while (!ends_in_time(await_briefly, &holders[i]))
				check_limits(wait);
		pfree(holders);
	}
}

void
await_lockers(List *relids, LOCKMODE mode)
{
	await_holders(&(Wait){relids, mode, GetCurrentTimestamp()});
}

void
attempt_politely(List *relids, LOCKMODE mode, LockAttempt attempt, void *argument)
{
	Wait wait = {relids, mode, GetCurrentTimestamp()};

	for (int patience = FIRST_PATIENCE; !attempt(argument, patience);
		 patience = Min(2 * patience, LAST_PATIENCE))
	{
		check_limits(&wait);
		await_holders(&wait);
	}
}

static bool
attempt_here(void *argument, int patience)
{
	const Wait *wait = argument;

	return try_locks(wait->relids, wait->mode, patience);
}

void
lock_politely(List *relids, LOCKMODE mode)
{
	Wait wait = {list_copy(relids), .mode = mode};

	if (relids == NIL)
		return;
	attempt_politely(wait.relids, mode, attempt_here, &wait);
	if (mode >= ShareLock)
		note_hindering(relids);
}

/* Replay may be waiting for a slow reader, or for a lock that this transaction has. */
bool
lock_unless_replayed(Oid relid)
{
	if (!RecoveryInProgress())
	{
		LockRelationOid(relid, AccessShareLock);
		return true;
	}
	for (int waited = 0; waited < STANDBY_PATIENCE; waited += STANDBY_PAUSE)
	{
		if (ConditionalLockRelationOid(relid, AccessShareLock))
			return true;
		pg_usleep(STANDBY_PAUSE * 1000L);
		CHECK_FOR_INTERRUPTS();
	}
	return false;
}
