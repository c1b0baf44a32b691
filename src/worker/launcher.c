/*
 * launcher.c
 *	  The process that starts a worker for each database that has work.
 *
 * It is connected to no database, and learns of work from base/wake.h.  It visits every database
 * when it starts, and those with cubes now and then, since retention needs no write to come due.
 */
#include "postgres.h"

#include "access/heapam.h"
#include "access/htup_details.h"
#include "access/tableam.h"
#include "access/xact.h"
#include "catalog/pg_database.h"
#include "miscadmin.h"
#include "postmaster/bgworker.h"
#include "postmaster/interrupt.h"
#include "storage/ipc.h"
#include "utils/guc.h"
#include "utils/hsearch.h"
#include "utils/memutils.h"
#include "utils/syscache.h"
#include "utils/timestamp.h"

#include "base/compat.h"
#include "base/wake.h"
#include "worker/launcher.h"
#include "worker/process.h"
#include "worker/slot.h"
#include "worker/yielding.h"

#define SWEEP_INTERVAL SECONDS(300)
#define PREPARED_INTERVAL SECONDS(1)
#define RESTART_SECONDS 5

/* A database gets a new worker no sooner than this after the last has left. */
#define RELAUNCH_INTERVAL MILLISECONDS(500)

/* After a worker that was killed or could not connect, the wait doubles from a second. */
#define MAX_DOUBLINGS 8

/* Parallel queries and replication need the others. */
#define MAX_WORKERS Max(max_worker_processes / 4, 1)

/* One that has cubes, or may have. */
typedef struct Database
{
	Oid id;
	Handover state;		/* from its last worker, and the wakes since */
	WorkerSlot *worker; /* or NULL */
	int lost_workers;	/* in a row */
} Database;

static bool auto_refresh = true;
static HTAB *databases;

PGDLLEXPORT void cuboid_launcher_main(Datum argument);

static void
wake_database(Oid id, TimestampTz now)
{
	bool found;
	Database *database = hash_search(databases, &id, HASH_ENTER, &found);

	if (!found)
		*database = (Database){.id = id, .state.due = NEVER};
	if (database->worker != NULL)
		worker_wake(database->worker);
	else
		database->state.due = Min(database->state.due, now);
}

static void
wake_every_database(TimestampTz now)
{
	MemoryContext caller = CurrentMemoryContext;

	StartTransactionCommand();

	Relation catalog = table_open(DatabaseRelationId, AccessShareLock);
	TableScanDesc scan = table_beginscan_catalog(catalog, 0, NULL);

	for (HeapTuple row; (row = heap_getnext(scan, ForwardScanDirection)) != NULL;)
		wake_database(((Form_pg_database) GETSTRUCT(row))->oid, now);
	table_endscan(scan);
	table_close(catalog, AccessShareLock);
	CommitTransactionCommand();
	MemoryContextSwitchTo(caller);
}

static void
collect_wakes(TimestampTz now)
{
	bool overflowed;
	List *woken = wake_collect(&overflowed);

	foreach_oid(id, woken)
		wake_database(id, now);
	if (overflowed)
		wake_every_database(now);
}

/* InvalidOid if it is gone, or is not to be connected to. */
static Oid
owner_if_open(Oid id)
{
	MemoryContext caller = CurrentMemoryContext;
	Oid owner = InvalidOid;

	StartTransactionCommand();

	HeapTuple row = SearchSysCache1(DATABASEOID, ObjectIdGetDatum(id));

	if (row != NULL)
	{
		Form_pg_database form = (Form_pg_database) GETSTRUCT(row);

		/* A limit below -1 marks what an interrupted DROP DATABASE has left. */
		if (form->datallowconn && !form->datistemplate && form->datconnlimit >= -1)
			owner = form->datdba;
		ReleaseSysCache(row);
	}
	CommitTransactionCommand();
	MemoryContextSwitchTo(caller);
	return owner;
}

static void
take_handover(Database *database, TimestampTz now)
{
	Handover *state = &database->state;

	if (worker_finish(database->worker, state))
		database->lost_workers = 0;
	else
	{
		state->due = now;
		state->rested = now + SECONDS(1 << Min(database->lost_workers, MAX_DOUBLINGS));
		database->lost_workers++;
	}
	database->worker = NULL;
	state->rested = Max(state->rested, now + RELAUNCH_INTERVAL);
	if (state->has_cubes)
		state->due = Min(state->due, now + SWEEP_INTERVAL);
}

static void
attend_to(Database *database, TimestampTz now)
{
	if (database->worker != NULL && worker_has_stopped(database->worker))
		take_handover(database, now);
	if (database->worker != NULL)
	{
		if (!auto_refresh)
			worker_order(database->worker, ORDER_LEAVE);
		worker_watch(database->worker);
	}
	else if (prepared_any_ended(&database->state.prepared))
	{
		database->state.prepared.count = 0;
		database->state.due = Min(database->state.due, now);
	}
}

static TimestampTz
start_time(const Database *database)
{
	return Max(database->state.due, database->state.rested);
}

/* False if the server has no room for its worker. */
static bool
launch(Database *database, TimestampTz now)
{
	if (database_must_be_empty(database->id))
	{
		database->state.rested = now + RELAUNCH_INTERVAL;
		return true;
	}

	Oid owner = owner_if_open(database->id);

	if (!OidIsValid(owner))
	{
		hash_search(databases, &database->id, HASH_REMOVE, NULL);
		return true;
	}
	database->worker = worker_start(database->id, owner, database->state.pilot);
	return database->worker != NULL;
}

/* What one look at all the databases finds. */
typedef struct Round
{
	List *running;
	Database *next; /* of those without a worker, the one with the earliest start, or NULL */
	bool has_prepared;
} Round;

static Round
attend_to_all(TimestampTz now)
{
	Round round = {0};
	HASH_SEQ_STATUS scan;

	hash_seq_init(&scan, databases);
	for (Database *database; (database = hash_seq_search(&scan)) != NULL;)
	{
		attend_to(database, now);
		if (database->worker != NULL)
			round.running = lappend(round.running, database->worker);
		else if (database->state.due == NEVER && database->state.rested <= now)
			hash_search(databases, &database->id, HASH_REMOVE, NULL);
		else
		{
			round.has_prepared |= database->state.prepared.count > 0;
			if (round.next == NULL || start_time(database) < start_time(round.next))
				round.next = database;
		}
	}
	return round;
}

/* Starts at most one worker.  Returns when to come back. */
static TimestampTz
run_round(TimestampTz now)
{
	Round round = attend_to_all(now);
	TimestampTz next = auto_refresh && round.next != NULL ? start_time(round.next) : NEVER;

	if (next <= now)
	{
		if (list_length(round.running) < MAX_WORKERS && launch(round.next, now))
			return now;
		foreach_ptr(WorkerSlot, worker, round.running)
			worker_order(worker, ORDER_MAKE_ROOM);
		return now + TICK;
	}
	if (round.running != NIL)
		return Min(next, now + TICK);
	return round.has_prepared ? Min(next, now + PREPARED_INTERVAL) : next;
}

static void
stop_listening(int code, Datum argument)
{
	(void) wake_listen(false);
}

static void
start_up(void)
{
	pqsignal(SIGHUP, SignalHandlerForConfigReload);
	pqsignal(SIGTERM, SignalHandlerForShutdownRequest);
	pqsignal(SIGINT, SIG_IGN);
	BackgroundWorkerUnblockSignals();
	BackgroundWorkerInitializeConnection(NULL, NULL, 0);
	background_fix_settings();
	before_shmem_exit(stop_listening, 0);
	databases = hash_create("cuboid databases", 16,
							&(HASHCTL){.keysize = sizeof(Oid), .entrysize = sizeof(Database)},
							HASH_ELEM | HASH_BLOBS);
	MemoryContextSwitchTo(
		AllocSetContextCreate(TopMemoryContext, "cuboid launcher", ALLOCSET_DEFAULT_SIZES));
}

void
cuboid_launcher_main(Datum argument)
{
	start_up();

	MemoryContext scratch = CurrentMemoryContext;

	for (bool was_on = false; !ShutdownRequestPending;)
	{
		TimestampTz now = GetCurrentTimestamp();

		if (auto_refresh && !was_on)
			wake_every_database(now);
		if (auto_refresh)
			collect_wakes(now);
		was_on = auto_refresh;

		TimestampTz next = run_round(now);
		bool listens = auto_refresh && next > now + TICK;
		bool has_notes = wake_listen(listens);

		process_sleep(listens && has_notes ? now + TICK : next);
		MemoryContextSwitchTo(scratch);
		MemoryContextReset(scratch);
	}

	/* With 0 the server would not start another after pg_terminate_backend(). */
	proc_exit(1);
}

void
launcher_install(void)
{
	DefineCustomBoolVariable("cuboid.auto_refresh", "Keeps cubes current in the background.",
							 "It needs cuboid in shared_preload_libraries.", &auto_refresh, true,
							 PGC_SIGHUP, 0, NULL, NULL, NULL);
	if (!process_shared_preload_libraries_in_progress || IsBinaryUpgrade)
		return;
	wake_install();
	RegisterBackgroundWorker(&(BackgroundWorker){.bgw_name = "cuboid launcher",
												 .bgw_type = "cuboid launcher",
												 .bgw_flags = BGWORKER_SHMEM_ACCESS |
															  BGWORKER_BACKEND_DATABASE_CONNECTION,
												 .bgw_start_time = BgWorkerStart_RecoveryFinished,
												 .bgw_restart_time = RESTART_SECONDS,
												 .bgw_library_name = WORKER_LIBRARY,
												 .bgw_function_name = "cuboid_launcher_main"});
}
