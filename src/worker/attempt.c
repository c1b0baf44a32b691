/*
 * attempt.c
 *	  A worker's transactions, which may fail or be cancelled without ending it.
 */
#include "postgres.h"

#include <signal.h>

#include "access/xact.h"
#include "miscadmin.h"
#include "pgstat.h"
#include "tcop/tcopprot.h"
#include "utils/snapmgr.h"
#include "utils/timestamp.h"

#include "worker/attempt.h"
#include "worker/process.h"

static pg_atomic_uint64 *busy_since;
static volatile sig_atomic_t is_attempting;

static void
cancel_attempt(SIGNAL_ARGS)
{
	if (is_attempting)
		StatementCancelHandler(postgres_signal_arg);
}

void
attempts_begin(Mailbox *mailbox)
{
	busy_since = &mailbox->busy_since;
	pqsignal(SIGINT, cancel_attempt);
}

static void
refuse_cancellation(void)
{
	is_attempting = false;
	QueryCancelPending = false;
}

static void
run_transaction(void (*work)(void *argument), void *argument)
{
	is_attempting = true;
	StartTransactionCommand();
	PushActiveSnapshot(GetTransactionSnapshot());
	work(argument);
	PopActiveSnapshot();
	refuse_cancellation();
	CommitTransactionCommand();
}

ErrorData *
attempt(const char *activity, void (*work)(void *argument), void *argument)
{
	MemoryContext caller = CurrentMemoryContext;
	ErrorData *volatile error = NULL;

	SetCurrentStatementStartTimestamp();
	pgstat_report_activity(STATE_RUNNING, activity);
	pg_atomic_write_u64(busy_since, GetCurrentStatementStartTimestamp());
	PG_TRY();
	{
		run_transaction(work, argument);
	}
	PG_CATCH();
	{
		refuse_cancellation();
		MemoryContextSwitchTo(caller);
		error = CopyErrorData();
		FlushErrorState();
		AbortOutOfAnyTransaction();
	}
	PG_END_TRY();
	MemoryContextSwitchTo(caller);
	pg_atomic_write_u64(busy_since, NEVER);
	pgstat_report_activity(STATE_IDLE, NULL);
	return error;
}

bool
error_is_yield(const ErrorData *error)
{
	return error->sqlerrcode == ERRCODE_QUERY_CANCELED ||
		   error->sqlerrcode == ERRCODE_LOCK_NOT_AVAILABLE ||
		   error->sqlerrcode == ERRCODE_T_R_DEADLOCK_DETECTED;
}

void
error_log(ErrorData *error, const char *activity)
{
	error->elevel = WARNING;
	error->context = psprintf("%s%scuboid worker, %s", error->context ? error->context : "",
							  error->context ? "\n" : "", activity);
	ThrowErrorData(error);
}
