/*
 * background.c
 *	  What our background processes share, and errands: short-lived ones that commit something
 *	  while the caller's transaction goes on.
 */
#include "postgres.h"

#include "access/xact.h"
#include "miscadmin.h"
#include "storage/latch.h"
#include "tcop/tcopprot.h"
#include "utils/guc.h"
#include "utils/snapmgr.h"
#include "utils/timestamp.h"
#include "utils/wait_event.h"

#include "base/background.h"

static const char *const fixed_settings[][2] = {
	{"default_transaction_isolation", "read committed"},
	{"default_transaction_read_only", "off"},
	{"statement_timeout", "0"},
	{"transaction_timeout", "0"},
	{"lock_timeout", "0"},
	/* A crash that loses a step loses all of it, and the step is taken again. */
	{"synchronous_commit", "off"},
	{"search_path", "pg_catalog, pg_temp"},
	{"exit_on_error", "off"},
	{"zero_damaged_pages", "off"},
	{"cuboid.notice_interval", "0"},
};

void
background_fix_settings(void)
{
	/* Not every version has them all. */
	for (size_t i = 0; i < lengthof(fixed_settings); i++)
		if (GetConfigOption(fixed_settings[i][0], true, false) != NULL)
			SetConfigOption(fixed_settings[i][0], fixed_settings[i][1], PGC_SUSET, PGC_S_OVERRIDE);
}

BackgroundWorkerHandle *
errand_start(const char *function, Datum argument)
{
	BackgroundWorker worker = {.bgw_name = "cuboid errand",
							   .bgw_type = "cuboid errand",
							   .bgw_flags =
								   BGWORKER_SHMEM_ACCESS | BGWORKER_BACKEND_DATABASE_CONNECTION,
							   .bgw_start_time = BgWorkerStart_RecoveryFinished,
							   .bgw_restart_time = BGW_NEVER_RESTART,
							   .bgw_library_name = WORKER_LIBRARY,
							   .bgw_main_arg = argument,
							   .bgw_notify_pid = MyProcPid};
	BackgroundWorkerHandle *errand;

	strlcpy(worker.bgw_function_name, function, sizeof(worker.bgw_function_name));
	memcpy(worker.bgw_extra, &MyDatabaseId, sizeof(Oid));
	return RegisterDynamicBackgroundWorker(&worker, &errand) ? errand : NULL;
}

bool
errand_await(BackgroundWorkerHandle *errand, int milliseconds)
{
	TimestampTz deadline = TimestampTzPlusMilliseconds(GetCurrentTimestamp(), milliseconds);
	pid_t pid;

	while (GetBackgroundWorkerPid(errand, &pid) != BGWH_STOPPED)
	{
		long left = TimestampDifferenceMilliseconds(GetCurrentTimestamp(), deadline);

		if (left == 0)
			return false;
		(void) WaitLatch(MyLatch, WL_LATCH_SET | WL_TIMEOUT | WL_EXIT_ON_PM_DEATH, left,
						 PG_WAIT_EXTENSION);
		ResetLatch(MyLatch);
		CHECK_FOR_INTERRUPTS();
	}
	return true;
}

void
errand_begin(void)
{
	Oid database;

	memcpy(&database, MyBgworkerEntry->bgw_extra, sizeof(Oid));
	pqsignal(SIGTERM, die);
	BackgroundWorkerUnblockSignals();
	BackgroundWorkerInitializeConnectionByOid(database, InvalidOid, BGWORKER_BYPASS_ALLOWCONN);
	background_fix_settings();
	StartTransactionCommand();
	PushActiveSnapshot(GetTransactionSnapshot());
}

void
errand_commit(void)
{
	PopActiveSnapshot();
	CommitTransactionCommand();
}
