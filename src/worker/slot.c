/*
 * slot.c
 *	  The launcher's hold on one running worker.
 */
#include "postgres.h"

#include <signal.h>

#include "miscadmin.h"
#include "postmaster/bgworker.h"
#include "storage/dsm.h"
#include "utils/memutils.h"
#include "utils/timestamp.h"

#include "worker/process.h"
#include "worker/slot.h"
#include "worker/yielding.h"

/* Most steps end sooner, and so nobody pays for a copy of the lock table. */
#define LONG_STEP MILLISECONDS(50)

struct WorkerSlot
{
	dsm_segment *segment;
	Mailbox *mailbox;
	BackgroundWorkerHandle *handle;
};

static void
terminate_worker(dsm_segment *segment, Datum handle)
{
	TerminateBackgroundWorker((BackgroundWorkerHandle *) DatumGetPointer(handle));
}

/* NULL if the server has no room. */
static BackgroundWorkerHandle *
register_worker(dsm_segment *segment, Oid database)
{
	BackgroundWorker worker = {.bgw_type = "cuboid worker",
							   .bgw_flags =
								   BGWORKER_SHMEM_ACCESS | BGWORKER_BACKEND_DATABASE_CONNECTION,
							   .bgw_start_time = BgWorkerStart_RecoveryFinished,
							   .bgw_restart_time = BGW_NEVER_RESTART,
							   .bgw_library_name = WORKER_LIBRARY,
							   .bgw_function_name = "cuboid_worker_main",
							   .bgw_main_arg = UInt32GetDatum(dsm_segment_handle(segment)),
							   .bgw_notify_pid = MyProcPid};
	MemoryContext caller = MemoryContextSwitchTo(TopMemoryContext);
	BackgroundWorkerHandle *handle = NULL;

	snprintf(worker.bgw_name, BGW_MAXLEN, "cuboid worker for database %u", database);

	bool registered = RegisterDynamicBackgroundWorker(&worker, &handle);

	MemoryContextSwitchTo(caller);
	return registered ? handle : NULL;
}

WorkerSlot *
worker_start(Oid database, Oid database_owner, Pilot pilot)
{
	dsm_segment *segment = dsm_create(sizeof(Mailbox), DSM_CREATE_NULL_IF_MAXSEGMENTS);

	if (segment == NULL)
		return NULL;

	Mailbox *mailbox = dsm_segment_address(segment);

	*mailbox = (Mailbox){.database = database, .database_owner = database_owner, .pilot = pilot};
	pg_atomic_init_u32(&mailbox->order, ORDER_STAY);
	pg_atomic_init_u32(&mailbox->woken, false);
	pg_atomic_init_u64(&mailbox->busy_since, NEVER);

	BackgroundWorkerHandle *handle = register_worker(segment, database);

	if (handle == NULL)
	{
		dsm_detach(segment);
		return NULL;
	}
	on_dsm_detach(segment, terminate_worker, PointerGetDatum(handle));

	WorkerSlot *slot = MemoryContextAlloc(TopMemoryContext, sizeof(WorkerSlot));

	*slot = (WorkerSlot){segment, mailbox, handle};
	return slot;
}

void
worker_wake(WorkerSlot *slot)
{
	(void) pg_atomic_exchange_u32(&slot->mailbox->woken, true);
}

void
worker_order(WorkerSlot *slot, Order order)
{
	if (pg_atomic_read_u32(&slot->mailbox->order) < order)
		pg_atomic_write_u32(&slot->mailbox->order, order);
}

void
worker_watch(WorkerSlot *slot)
{
	TimestampTz busy_since = (TimestampTz) pg_atomic_read_u64(&slot->mailbox->busy_since);
	pid_t pid;

	if (database_must_be_empty(slot->mailbox->database))
		worker_order(slot, ORDER_LEAVE);
	if (busy_since > GetCurrentTimestamp() - LONG_STEP ||
		GetBackgroundWorkerPid(slot->handle, &pid) != BGWH_STARTED)
		return;
	if (pg_atomic_read_u32(&slot->mailbox->order) == ORDER_LEAVE || process_blocks_others(pid))
		(void) kill(pid, SIGINT);
}

bool
worker_has_stopped(WorkerSlot *slot)
{
	pid_t pid;

	return GetBackgroundWorkerPid(slot->handle, &pid) == BGWH_STOPPED;
}

bool
worker_finish(WorkerSlot *slot, Handover *handover)
{
	bool has_handover = slot->mailbox->has_handover;

	if (has_handover)
		*handover = slot->mailbox->handover;

	/* It may have been woken on its way out. */
	if (pg_atomic_read_u32(&slot->mailbox->woken))
		handover->due = 0;
	cancel_on_dsm_detach(slot->segment, terminate_worker, PointerGetDatum(slot->handle));
	dsm_detach(slot->segment);
	pfree(slot->handle);
	pfree(slot);
	return has_handover;
}
