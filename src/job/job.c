/*
 * job.c
 *	  One build or merge: its snapshot, its recorded steps and its progress.
 *
 * The log is written when the job ends, in the job's own transaction, so a failed job leaves none.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/xact.h"
#include "utils/builtins.h"
#include "utils/guc.h"
#include "utils/snapmgr.h"
#include "utils/timestamp.h"

#include "base/compat.h"
#include "base/table.h"
#include "base/version.h"
#include "job/job.h"

/* For each cube. */
#define KEPT_JOBS 100

#define COLUMN_JOB_ID 2

typedef struct Step
{
	Phase phase;
	char *name;
	int64 rows;
	int64 microseconds;
	char *detail;
} Step;

typedef struct JobLog
{
	const char *kind;
	MemoryContext context;
	MemoryContext caller;
	MemoryContextCallback on_end;
	ErrorContextCallback error_context;

	List *steps;
	Step *step; /* the running one, or NULL */
	TimestampTz step_started;

	Progress progress;
	TimestampTz last_notice;
} JobLog;

static int notice_interval = 5;

void
jobs_define_setting(void)
{
	DefineCustomIntVariable("cuboid.notice_interval", "How often a long job reports its progress.",
							"0 turns the notices off.", &notice_interval, notice_interval, 0,
							INT_MAX, PGC_USERSET, GUC_UNIT_S, NULL, NULL, NULL);
}

static void
describe_job(void *argument)
{
	const Job *job = argument;
	const JobLog *log = job->log;

	if (log->step != NULL)
		errcontext("%s of cube \"%s\", step \"%s\"", log->kind, job->store->cube->name,
				   log->step->name);
	else
		errcontext("%s of cube \"%s\"", log->kind, job->store->cube->name);
}

static void
withdraw_progress(void *argument)
{
	progress_publish(NULL);
}

Job *
job_start(const Store *store, const char *kind, Snapshot snapshot)
{
	require_known_sql();

	MemoryContext context =
		AllocSetContextCreate(CurrentMemoryContext, "cuboid job", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(context);
	Job *job = palloc(sizeof(Job));
	JobLog *log = palloc(sizeof(JobLog));
	TimestampTz now = GetCurrentTimestamp();

	*job =
		(Job){.id = own_sequence_next("job_ids"), .store = store, .snapshot = snapshot, .log = log};
	*log = (JobLog){.kind = kind,
					.context = context,
					.caller = caller,
					.on_end = {.func = withdraw_progress},
					.error_context = {error_context_stack, describe_job, job},
					.progress = {.cube = store->id, .job = job->id, .started = now},
					.last_notice = now};
	MemoryContextRegisterResetCallback(context, &log->on_end);
	error_context_stack = &log->error_context;
	PushCopiedSnapshot(snapshot);
	progress_publish(&log->progress);
	return job;
}

static Datum
microseconds_to_interval(int64 microseconds)
{
	Interval *interval = palloc0(sizeof(Interval));

	interval->time = microseconds;
	return IntervalPGetDatum(interval);
}

static void
record_steps(const Job *job, Relation table)
{
	int64 number = 0;

	foreach_ptr(Step, step, job->log->steps)
	{
		Datum values[] = {Int64GetDatum(job->store->id),
						  Int64GetDatum(job->id),
						  Int64GetDatum(++number),
						  Int32GetDatum(step->phase),
						  CStringGetTextDatum(step->name),
						  Int64GetDatum(step->rows),
						  microseconds_to_interval(step->microseconds),
						  CStringGetTextDatum(step->detail ? step->detail : "")};
		bool nulls[lengthof(values)] = {[lengthof(values) - 1] = step->detail == NULL};

		row_insert(table, values, nulls);
	}
}

static void
record_job(const Job *job, Relation table)
{
	TimestampTz started = job->log->progress.started;

	row_insert(table,
			   (Datum[]){Int64GetDatum(job->store->id), Int64GetDatum(job->id),
						 CStringGetTextDatum(job->log->kind), TimestampTzGetDatum(started),
						 microseconds_to_interval(GetCurrentTimestamp() - started),
						 Int64GetDatum(job->rows), Int32GetDatum(job->segments_added),
						 Int32GetDatum(job->segments_dropped)},
			   NULL);
}

/* Makes room for one more. */
static void
forget_old_jobs(const Job *job, Relation jobs, Relation steps)
{
	SysScanDesc scan = rows_begin(jobs, job->snapshot, &job->store->id, 1);
	List *oldest_first = NIL;

	for (HeapTuple row; (row = systable_getnext(scan)) != NULL;)
		oldest_first = lappend(oldest_first, heap_copytuple(row));
	systable_endscan(scan);

	for (int i = 0; i <= list_length(oldest_first) - KEPT_JOBS; i++)
	{
		int64 key[] = {job->store->id,
					   DatumGetInt64(row_value(jobs, list_nth(oldest_first, i), COLUMN_JOB_ID))};

		rows_delete(jobs, job->snapshot, key, lengthof(key));
		rows_delete(steps, job->snapshot, key, lengthof(key));
	}
}

void
job_discard(Job *job)
{
	JobLog *log = job->log;

	/* Jobs nest as their callbacks do, and only the innermost can end. */
	Assert(error_context_stack == &log->error_context && log->step == NULL);
	PopActiveSnapshot();
	error_context_stack = log->error_context.previous;
	MemoryContextSwitchTo(log->caller);
	MemoryContextDelete(log->context);
}

int64
job_finish(Job *job)
{
	Relation jobs = own_table_open(CATALOG_SCHEMA, "job_catalog", RowExclusiveLock);
	Relation steps = own_table_open(CATALOG_SCHEMA, "step_catalog", RowExclusiveLock);
	int64 id = job->id;

	forget_old_jobs(job, jobs, steps);
	record_job(job, jobs);
	record_steps(job, steps);
	table_close(steps, NoLock);
	table_close(jobs, NoLock);
	job_discard(job);
	CommandCounterIncrement();
	return id;
}

void
jobs_forget(int64 cube_id)
{
	static const char *const names[] = {"job_catalog", "step_catalog", "demand_catalog"};

	for (size_t i = 0; i < lengthof(names); i++)
	{
		Relation table = own_table_open(CATALOG_SCHEMA, names[i], RowExclusiveLock);

		rows_delete(table, NULL, &cube_id, 1);
		table_close(table, NoLock);
	}
}

static char *
progress_in_words(const JobLog *log)
{
	const Progress *progress = &log->progress;
	const char *step = log->step != NULL ? log->step->name : phase_name((Phase) progress->phase);

	if (progress->rows_done < progress->rows_total)
		return psprintf("%s, %lld of about %lld rows", step, (long long) progress->rows_done,
						(long long) progress->rows_total);
	if (progress->cuboids_done < progress->cuboids_total)
		return psprintf("%s, %d of %d cuboids", step, (int) progress->cuboids_done,
						(int) progress->cuboids_total);
	return pstrdup(step);
}

static void
report(Job *job)
{
	JobLog *log = job->log;
	TimestampTz now = GetCurrentTimestamp();

	progress_publish(&log->progress);
	if (notice_interval == 0 || now - log->last_notice < notice_interval * USECS_PER_SEC)
		return;
	log->last_notice = now;
	ereport(NOTICE,
			errmsg("%s of cube \"%s\" after %d s: %s", log->kind, job->store->cube->name,
				   (int) ((now - log->progress.started) / USECS_PER_SEC), progress_in_words(log)),
			errhidecontext(true));
}

static Step *
step_named(JobLog *log, Phase phase, const char *name)
{
	foreach_ptr(Step, step, log->steps)
		if (strcmp(step->name, name) == 0)
			return step;

	MemoryContext caller = MemoryContextSwitchTo(log->context);
	Step *step = palloc(sizeof(Step));

	*step = (Step){.phase = phase, .name = pstrdup(name)};
	log->steps = lappend(log->steps, step);
	MemoryContextSwitchTo(caller);
	return step;
}

void
job_step_begin(Job *job, Phase phase, const char *name)
{
	JobLog *log = job->log;

	if (log == NULL)
		return;
	Assert(log->step == NULL);
	log->step = step_named(log, phase, name);
	log->step_started = GetCurrentTimestamp();
	log->progress.phase = phase;
	report(job);
}

void
job_step_end(Job *job, int64 rows, const char *detail)
{
	JobLog *log = job->log;

	if (log == NULL)
		return;
	Assert(log->step != NULL);
	log->progress.rows_total = log->progress.rows_done;
	log->step->rows += rows;
	log->step->microseconds += GetCurrentTimestamp() - log->step_started;
	if (detail != NULL)
		log->step->detail = MemoryContextStrdup(log->context, detail);
	log->step = NULL;
}

void
job_report_rows(Job *job, int64 done, int64 total)
{
	if (job->log == NULL)
		return;
	job->log->progress.rows_done = done;
	job->log->progress.rows_total = total;
	report(job);
}

void
job_report_cuboids(Job *job, int layer, int done, int total)
{
	if (job->log == NULL)
		return;
	Assert(done >= 0 && done <= total);
	job->log->progress.layer = layer;
	job->log->progress.cuboids_done = done;
	job->log->progress.cuboids_total = total;
	report(job);
}
