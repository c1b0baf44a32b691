/*
 * early_triggers.c
 *	  Committing a new cube's triggers ahead of the cube.
 */
#include "postgres.h"

#include "access/xact.h"
#include "miscadmin.h"
#include "storage/dsm.h"
#include "storage/ipc.h"
#include "storage/lmgr.h"
#include "utils/inval.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/snapmgr.h"
#include "utils/syscache.h"
#include "storage/proc.h"
#include "utils/resowner.h"

#include "base/background.h"
#include "base/compat.h"
#include "base/polite.h"
#include "base/recover.h"
#include "base/table.h"
#include "freshness/early_triggers.h"
#include "freshness/triggers.h"
#include "freshness/unwatch.h"
#include "base/version.h"

/* In milliseconds.  Parallel queries may have all the server's workers for a while. */
#define WAIT_FOR_ROOM 30000
#define PAUSE 10
#define WAIT_FOR_CLEARING 1000

/* What an errand is to do, in shared memory, and what came of it. */
typedef struct Order
{
	int64 cube_id;
	int patience;
	bool is_done;
	int sqlstate;
	char message[256];
	char request[FLEXIBLE_ARRAY_MEMBER]; /* nodeToString() of the tables and the statements */
} Order;

typedef struct Request
{
	int64 cube_id;
	List *tables;
	List *statements;
	bool insists; /* on an errand */
} Request;

/* The innermost subtransaction whose abort may leave triggers without a cube. */
static SubTransactionId latest_maker = InvalidSubTransactionId;

PGDLLEXPORT void cuboid_create_triggers_main(Datum argument);
PGDLLEXPORT void cuboid_sweep_triggers_main(Datum argument);

/* The caller may have been cancelled while we waited. */
static void
fill_order(void *argument)
{
	Order *order = argument;
	List *request = stringToNode(order->request);

	if (!try_locks(list_copy(linitial(request)), ShareRowExclusiveLock, order->patience))
		ereport(ERROR, errcode(ERRCODE_LOCK_NOT_AVAILABLE), errmsg("could not obtain lock"));
	foreach_node(String, sql, cube_exists_or_is_coming(order->cube_id) ? lsecond(request) : NIL)
		trigger_create(linitial_oid(linitial(request)), sql->sval);
}

void
cuboid_create_triggers_main(Datum argument)
{
	dsm_segment *segment = dsm_attach(DatumGetUInt32(argument));

	/* The caller has gone. */
	if (segment == NULL)
		return;

	Order *order = dsm_segment_address(segment);

	errand_begin();

	/* It must not wait long for anything, since no deadlock with its caller could be detected. */
	LockTimeout = order->patience;

	const ErrorData *error = run_recoverably(fill_order, order);

	if (error != NULL)
	{
		order->sqlstate = error->sqlerrcode;
		strlcpy(order->message, error->message, sizeof(order->message));
		return;
	}
	errand_commit();
	order->is_done = true;
}

void
cuboid_sweep_triggers_main(Datum argument)
{
	errand_begin();
	if (directory_exists())
	{
		triggers_sweep();
		marks_sweep();
	}
	errand_commit();
}

/* By now an aborted transaction has released the lock on its cube's id. */
static void
clear_up(ResourceReleasePhase phase, bool is_commit, bool is_top_level, void *argument)
{
	if (phase != RESOURCE_RELEASE_AFTER_LOCKS || latest_maker == InvalidSubTransactionId ||
		CurrentResourceOwner != CurTransactionResourceOwner)
		return;

	bool is_undone = !is_commit && latest_maker >= GetCurrentSubTransactionId();
	BackgroundWorkerHandle *errand =
		is_undone ? errand_start("cuboid_sweep_triggers_main", 0) : NULL;

	/* After a subtransaction, those that it was within may have made cubes too. */
	if (is_top_level)
		latest_maker = InvalidSubTransactionId;
	if (errand != NULL && !proc_exit_inprogress)
		(void) errand_await(errand, WAIT_FOR_CLEARING);
}

static void
clear_up_on_abort(void)
{
	static bool registered;

	if (!registered)
		RegisterResourceReleaseCallback(clear_up, NULL);
	registered = true;
	latest_maker = Max(latest_maker, GetCurrentSubTransactionId());
}

/* NULL if there is no room, and the request does not insist. */
static BackgroundWorkerHandle *
start_errand(const Request *request, dsm_segment *segment)
{
	for (int waited = 0; waited < WAIT_FOR_ROOM; waited += PAUSE)
	{
		BackgroundWorkerHandle *errand = errand_start("cuboid_create_triggers_main",
													  UInt32GetDatum(dsm_segment_handle(segment)));

		if (errand != NULL || !request->insists)
			return errand;
		pg_usleep(PAUSE * 1000L);
		CHECK_FOR_INTERRUPTS();
	}
	ereport(ERROR, errcode(ERRCODE_CONFIGURATION_LIMIT_EXCEEDED),
			errmsg("could not start a background worker to create the cube's triggers"),
			errhint("Raise max_worker_processes, or call cube_create() and then cube_build()."));
}

static bool
send_errand(void *argument, int patience)
{
	const Request *request = argument;
	char *text = nodeToString(list_make2(request->tables, request->statements));
	dsm_segment *segment = dsm_create(sizeof(Order) + strlen(text) + 1, 0);
	Order *order = dsm_segment_address(segment);

	*order = (Order){.cube_id = request->cube_id,
					 .patience = patience,
					 .sqlstate = ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE,
					 .message = "the background worker ended unexpectedly"};
	memcpy(order->request, text, strlen(text) + 1);

	BackgroundWorkerHandle *errand = start_errand(request, segment);
	bool is_done = errand == NULL || (errand_await(errand, INT_MAX) && order->is_done);

	if (!is_done && order->sqlstate != ERRCODE_LOCK_NOT_AVAILABLE)
		ereport(ERROR, errcode(order->sqlstate),
				errmsg("could not create triggers on table \"%s\": %s",
					   get_rel_name(linitial_oid(request->tables)), order->message));
	dsm_detach(segment);
	AcceptInvalidationMessages();
	return is_done;
}

/* GRANT changes a table's row without locking the table. */
static bool
is_changed_here(Oid relid)
{
	HeapTuple row = SearchSysCache1(RELOID, ObjectIdGetDatum(relid));
	bool is_changed = TransactionIdIsCurrentTransactionId(HeapTupleHeaderGetXmin(row->t_data));

	ReleaseSysCache(row);
	return is_changed;
}

static bool
errand_can_watch(List *tables)
{
	foreach_oid(relid, tables)
		if (holds_lock(relid, RowExclusiveLock) || is_changed_here(relid))
			return false;
	return IsUnderPostmaster && sql_is_current() &&
		   !is_changed_here(own_relid(CATALOG_SCHEMA, "change_log"));
}

void
triggers_install_early(const Cube *cube, bool insists)
{
	foreach_ptr(SourceWatch, watched, source_watches(cube))
	{
		Request request = {cube->id, watched->tables, missing_row_triggers(watched), insists};

		if (request.statements == NIL || !errand_can_watch(request.tables))
			continue;
		clear_up_on_abort();
		attempt_politely(request.tables, ShareRowExclusiveLock, send_errand, &request);
	}
	triggers_install(cube);
}
