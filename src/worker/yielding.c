/*
 * yielding.c
 *	  Telling, from the lock table, that a worker is in somebody's way.
 */
#include "postgres.h"

#include "catalog/pg_database.h"
#include "storage/lock.h"

#include "worker/yielding.h"

/* These are let go within moments, and not at the end of a step. */
static bool
is_brief(const LOCKTAG *tag)
{
	return tag->locktag_type == LOCKTAG_RELATION_EXTEND || tag->locktag_type == LOCKTAG_PAGE;
}

static bool
waits_for(const LockData *locks, const LockInstanceData *waiter, int pid)
{
	LOCKMASK conflicts =
		GetLockTagsMethodTable(&waiter->locktag)->conflictTab[waiter->waitLockMode];

	for (const LockInstanceData *lock = locks->locks; lock < locks->locks + locks->nelements;
		 lock++)
		if (lock->leaderPid == pid && (lock->holdMask & conflicts) != 0 &&
			memcmp(&lock->locktag, &waiter->locktag, sizeof(LOCKTAG)) == 0)
			return true;
	return false;
}

bool
process_blocks_others(int pid)
{
	const LockData *locks = GetLockStatusData();

	for (const LockInstanceData *lock = locks->locks; lock < locks->locks + locks->nelements;
		 lock++)
		if (lock->waitLockMode != NoLock && lock->leaderPid != pid && !is_brief(&lock->locktag) &&
			waits_for(locks, lock, pid))
			return true;
	return false;
}

/* This is the lock that a new connection takes. */
bool
database_must_be_empty(Oid database)
{
	LOCKTAG tag;

	SET_LOCKTAG_OBJECT(tag, InvalidOid, DatabaseRelationId, database, 0);
	if (LockAcquire(&tag, RowExclusiveLock, true, true) == LOCKACQUIRE_NOT_AVAIL)
		return true;
	LockRelease(&tag, RowExclusiveLock, true);
	return false;
}
