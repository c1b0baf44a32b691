/*
 * wake.c
 *	  Telling the background worker that a database has work for it.
 *
 * The notes are a small set of database Oids in shared memory, which the launcher keeps emptying.
 * No lock is taken, and a database that is noted already costs one read.
 */
#include "postgres.h"

#include "access/xact.h"
#include "miscadmin.h"
#include "port/atomics.h"
#include "storage/latch.h"

#include "base/wake.h"
#include "base/shared.h"

#define PLACES 1024

typedef struct Notes
{
	Latch *volatile listener; /* or NULL */
	pg_atomic_uint32 overflowed;
	pg_atomic_uint32 databases[PLACES]; /* InvalidOid where free; one may be there twice */
} Notes;

static Notes *notes;
static bool wake_at_commit;

/* False if it was noted already. */
static bool
note_database(void)
{
	/* Whoever collects a note that we find must see our commit. */
	pg_memory_barrier();
	for (uint32 i = 0; i < PLACES; i++)
	{
		pg_atomic_uint32 *place = &notes->databases[(MyDatabaseId + i) % PLACES];
		uint32 found = pg_atomic_read_u32(place);

		if (found == InvalidOid && pg_atomic_compare_exchange_u32(place, &found, MyDatabaseId))
			return true;
		if (found == MyDatabaseId)
			return false;
	}
	return pg_atomic_exchange_u32(&notes->overflowed, true) == false;
}

void
wake_upkeep_now(void)
{
	Latch *listener = notes != NULL && note_database() ? notes->listener : NULL;

	if (listener != NULL)
		SetLatch(listener);
}

static void
end_transaction(XactEvent event, void *argument)
{
	if (!wake_at_commit || event == XACT_EVENT_PRE_COMMIT || event == XACT_EVENT_PRE_PREPARE)
		return;
	wake_at_commit = false;
	if (event == XACT_EVENT_COMMIT || event == XACT_EVENT_PREPARE)
		wake_upkeep_now();
}

void
wake_upkeep(void)
{
	static bool registered;

	if (wake_at_commit || notes == NULL)
		return;
	if (!registered)
		RegisterXactCallback(end_transaction, NULL);
	registered = wake_at_commit = true;
}

List *
wake_collect(bool *overflowed)
{
	List *databases = NIL;

	*overflowed = pg_atomic_exchange_u32(&notes->overflowed, false);
	for (int i = 0; i < PLACES; i++)
		if (pg_atomic_read_u32(&notes->databases[i]) != InvalidOid)
			databases =
				lappend_oid(databases, pg_atomic_exchange_u32(&notes->databases[i], InvalidOid));
	return databases;
}

bool
wake_listen(bool listening)
{
	notes->listener = listening ? MyLatch : NULL;
	pg_memory_barrier();
	for (int i = 0; i < PLACES; i++)
		if (pg_atomic_read_u32(&notes->databases[i]) != InvalidOid)
			return true;
	return pg_atomic_read_u32(&notes->overflowed);
}

static void
start_notes(void *memory)
{
	notes = memory;
	pg_atomic_init_u32(&notes->overflowed, false);
	for (int i = 0; i < PLACES; i++)
		pg_atomic_init_u32(&notes->databases[i], InvalidOid);
}

void
wake_install(void)
{
	static SharedArea area = {"cuboid wake", sizeof(Notes), .start = start_notes};

	shared_area_request(&area);
}
