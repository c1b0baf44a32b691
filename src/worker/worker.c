/*
 * worker.c
 *	  The process that keeps the cubes of one database current, while they need it.
 *
 * When woken it surveys the cubes, which makes a pass due for each.  It takes their steps in the
 * order of their times, so one long rebuild alternates with the short passes of the others.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "pgstat.h"
#include "postmaster/bgworker.h"
#include "postmaster/interrupt.h"
#include "storage/dsm.h"
#include "storage/proc.h"
#include "tcop/tcopprot.h"
#include "utils/guc.h"
#include "utils/memutils.h"
#include "utils/timestamp.h"

#include "base/compat.h"
#include "base/version.h"
#include "worker/attempt.h"
#include "worker/restoring.h"
#include "worker/upkeep.h"
#include "changes/trim.h"
#include "freshness/unwatch.h"
#include "worker/piloting.h"

#define SURVEY_INTERVAL SECONDS(1)
#define SWEEP_INTERVAL SECONDS(60)
#define RETRY_AFTER_FAILED_SURVEY SECONDS(60)

/* It stays this long without work, since the next worker would have to load the cubes again. */
#define LINGER SECONDS(5)

/* The share of time that steps may take. */
#define WORKING_SHARE 0.1
#define LONGEST_REST SECONDS(60)

/* A cube may owe this much rest and go on, so that a short pass is not broken up. */
#define REST_ON_CREDIT MILLISECONDS(500)

typedef struct Worker
{
	Mailbox *mailbox;
	List *upkeeps;
	Prepared prepared;
	Pilot pilot;
	bool has_cubes;
	TimestampTz survey_due; /* or NEVER */
	TimestampTz surveyed;	/* 0 before the first */
	TimestampTz swept;
	TimestampTz last_active;
} Worker;

PGDLLEXPORT void cuboid_worker_main(Datum argument);

static Upkeep *
take_upkeep(Worker *worker, const Listing *listing, bool only_folds)
{
	foreach_ptr(Upkeep, upkeep, worker->upkeeps)
		if (upkeep->cube_id == listing->id && upkeep->only_folds == only_folds)
		{
			worker->upkeeps = list_delete_ptr(worker->upkeeps, upkeep);
			return upkeep;
		}
	return upkeep_create(listing, only_folds);
}

static void
make_passes_due(Worker *worker, List *listings)
{
	MemoryContext caller = MemoryContextSwitchTo(TopMemoryContext);
	List *upkeeps = NIL;

	foreach_ptr(Listing, listing, listings)
	{
		Upkeep *upkeep = take_upkeep(worker, listing, false);
		Upkeep *folding = take_upkeep(worker, listing, true);

		/* Readers pay for every change that waits, so the rest after a build does not hold folds
		 * up. */
		if (upkeep->pass != NULL || upkeep->rested - REST_ON_CREDIT > worker->surveyed)
			folding->due = Min(folding->due, worker->surveyed);
		upkeep->due = Min(upkeep->due, worker->surveyed);
		upkeeps = lappend(lappend(upkeeps, upkeep), folding);
	}
	foreach_ptr(Upkeep, dropped, worker->upkeeps)
		upkeep_free(dropped);
	list_free(worker->upkeeps);
	worker->upkeeps = upkeeps;
	MemoryContextSwitchTo(caller);
}

/* Under other SQL than the library's own, no cube is touched. */
static void
read_cubes(void *argument)
{
	Worker *worker = argument;
	List *listings = sql_is_current() ? directory_read() : NIL;

	worker->has_cubes = pilot_notice(&worker->pilot) || listings != NIL;
	if (listings != NIL && restore_is_running())
	{
		worker->survey_due = worker->surveyed + SURVEY_INTERVAL;
		listings = NIL;
	}
	if (listings != NIL)
		worker->prepared = prepared_read();
	make_passes_due(worker, listings);
}

/* A crash may leave triggers without a cube, and a write that outlasts a cube its rows. */
static void
sweep(void *unused)
{
	if (!directory_exists() || !sql_is_current() || restore_is_running())
		return;
	triggers_sweep();
	marks_sweep();
	log_sweep();
}

static void
survey(Worker *worker, TimestampTz now)
{
	const char *activity = "looking for cubes";

	worker->surveyed = now;
	worker->survey_due = NEVER;
	worker->prepared.count = 0;

	ErrorData *error = attempt(activity, read_cubes, worker);

	if (error == NULL && now > worker->swept + SWEEP_INTERVAL)
	{
		worker->swept = now;
		error = attempt(activity, sweep, NULL);
	}
	if (error == NULL)
		return;
	worker->survey_due =
		now + (error_is_yield(error) ? SURVEY_INTERVAL : RETRY_AFTER_FAILED_SURVEY);
	if (!error_is_yield(error))
		error_log(error, activity);
}

static void
notice_writes(Worker *worker)
{
	bool woken = pg_atomic_exchange_u32(&worker->mailbox->woken, false);

	if (worker->survey_due == NEVER && (woken || prepared_any_ended(&worker->prepared)))
		worker->survey_due = worker->surveyed + SURVEY_INTERVAL;
}

static TimestampTz
next_step_time(const Upkeep *upkeep)
{
	return Max(upkeep->pass != NULL ? 0 : upkeep->due, upkeep->rested - REST_ON_CREDIT);
}

/*
 * Whether it would be worse off for the worker's leaving: the next worker starts every pass anew,
 * and one that never got as far as a job would never get anywhere.
 */
static bool
is_owed_a_turn(const Upkeep *upkeep)
{
	return upkeep->pass != NULL ? maintenance_job(upkeep->pass) == 0 : upkeep->rested == 0;
}

/* NULL if none has a step to come. */
static Upkeep *
next_upkeep(const Worker *worker, bool making_room)
{
	Upkeep *next = NULL;

	foreach_ptr(Upkeep, upkeep, worker->upkeeps)
		if (next_step_time(upkeep) < (next != NULL ? next_step_time(next) : NEVER) &&
			(!making_room || is_owed_a_turn(upkeep)))
			next = upkeep;
	return next;
}

/* The cubes that are resting divide the share among them. */
static void
step_and_rest(const Worker *worker, Upkeep *upkeep, TimestampTz started)
{
	int sharing = 1;

	upkeep_step(upkeep);

	TimestampTz now = GetCurrentTimestamp();

	foreach_ptr(Upkeep, other, worker->upkeeps)
		sharing += other->cube_id != upkeep->cube_id && other->only_folds == upkeep->only_folds &&
				   other->rested > now;

	int64 period = (int64) ((double) (now - started) * sharing / WORKING_SHARE);

	upkeep->rested = Min(Max(upkeep->rested, started) + period, now + LONGEST_REST);
}

static Handover
handover_of(const Worker *worker)
{
	Handover handover = {.has_cubes = worker->has_cubes,
						 .due = Min(worker->survey_due, worker->pilot.due),
						 .prepared = worker->prepared,
						 .pilot = worker->pilot};

	foreach_ptr(Upkeep, upkeep, worker->upkeeps)
	{
		handover.due = Min(handover.due, next_step_time(upkeep));
		handover.rested = Max(handover.rested, upkeep->rested);
	}
	return handover;
}

/* It sits out a cube's rest, which a successor would have to impose on all of them. */
static bool
is_needed(const Worker *worker, TimestampTz now)
{
	Handover handover = handover_of(worker);

	return handover.due < now + LINGER || handover.rested > now ||
		   (worker->has_cubes && now < worker->last_active + LINGER);
}

/* Does one thing, or sleeps.  False if it is time to leave. */
static bool
work_once(Worker *worker)
{
	Order order = pg_atomic_read_u32(&worker->mailbox->order);
	bool making_room = order == ORDER_MAKE_ROOM && worker->surveyed != 0;
	Upkeep *next = next_upkeep(worker, making_room);
	TimestampTz step_time = next != NULL ? next_step_time(next) : NEVER;
	TimestampTz now = GetCurrentTimestamp();

	notice_writes(worker);
	if (order == ORDER_LEAVE || (making_room && next == NULL) || !is_needed(worker, now))
		return false;
	if (worker->survey_due <= now)
		survey(worker, now);
	else if (next != NULL && step_time <= now)
		step_and_rest(worker, next, now);
	else if (worker->pilot.due <= now)
		pilot_step(&worker->pilot);
	else
	{
		process_sleep(Min(Min(step_time, worker->survey_due), now + TICK));
		return true;
	}
	worker->last_active = now;
	process_sleep(now);
	return true;
}

static void
connect_to_database(Mailbox *mailbox)
{
	pqsignal(SIGHUP, SignalHandlerForConfigReload);
	pqsignal(SIGTERM, die);
	attempts_begin(mailbox);
	BackgroundWorkerUnblockSignals();
	BackgroundWorkerInitializeConnectionByOid(mailbox->database, InvalidOid, 0);
	background_fix_settings();

	/* Enough for the brief locks that extend a table, and too short for a queue to form. */
	SetConfigOption("lock_timeout", "50ms", PGC_SUSET, PGC_S_OVERRIDE);
	pgstat_report_appname(MyBgworkerEntry->bgw_type);

	/* This says who may signal us.  DROP DATABASE ... WITH (FORCE) fails unless its caller may. */
	MyProc->roleId = mailbox->database_owner;
}

void
cuboid_worker_main(Datum argument)
{
	dsm_segment *segment = dsm_attach(DatumGetUInt32(argument));

	/* The launcher has gone. */
	if (segment == NULL)
		return;

	Worker worker = {.mailbox = dsm_segment_address(segment)};
	MemoryContext scratch =
		AllocSetContextCreate(TopMemoryContext, "cuboid worker", ALLOCSET_SMALL_SIZES);

	worker.pilot = worker.mailbox->pilot;
	worker.pilot.due = NEVER;
	connect_to_database(worker.mailbox);
	MemoryContextSwitchTo(scratch);
	while (work_once(&worker))
	{
		/* Autovacuum learns of our tables' dead rows from these. */
		(void) pgstat_report_stat(false);
		MemoryContextSwitchTo(scratch);
		MemoryContextReset(scratch);
	}
	worker.mailbox->handover = handover_of(&worker);
	worker.mailbox->has_handover = true;
}
