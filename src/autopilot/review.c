/*
 * review.c
 *	  Whether each automatic cube still earns its place.
 */
#include "postgres.h"

#include "catalog/pg_inherits.h"
#include "pgstat.h"
#include "utils/builtins.h"
#include "utils/guc.h"
#include "utils/timestamp.h"

#include "autopilot/review.h"
#include "base/compat.h"
#include "base/sizes.h"
#include "catalog/data_names.h"
#include "job/failure.h"
#include "lifecycle/commands.h"
#include "lifecycle/describe.h"
#include "lifecycle/lifecycle.h"
#include "workload/workload.h"
#include "workload/harmless.h"

/* What logging and folding one written row take, in milliseconds. */
#define WRITE_TIME 0.05

/* A cube goes before its period ends if it has cost this many times its saving, and this long. */
#define RUINOUS_RATIO 10
#define RUINOUS_TIME 60000

/* It is optimized at so many hits, and whenever they have grown by that factor. */
#define FIRST_OPTIMIZATION 100
#define OPTIMIZATION_GROWTH 8

/* Shares of the period: before a cube is optimized, and before a failure is tried again. */
#define SETTLING_SHARE (1.0 / 168)
#define FAILURE_SHARE (1.0 / 7)

/* The queries of a cube that did not pay get no other for so many periods. */
#define PERIODS_HELD 4

/* The worker has tried for some minutes by then. */
#define MAX_FAILURES 8

int review_period = 7 * SECS_PER_DAY;

void
review_define_setting(void)
{
	DefineCustomIntVariable(
		"cuboid.autopilot_period", "How long an automatic cube has to prove its worth.", NULL,
		&review_period, review_period, 1, INT_MAX, PGC_SUSET, GUC_UNIT_S, NULL, NULL, NULL);
}

static TimestampTz
periods_after(TimestampTz time, double periods)
{
	return time + (int64) (periods * review_period * USECS_PER_SEC);
}

void
hold_back_after_failure(const SlowQuery *query)
{
	query_hold_back(query, periods_after(GetCurrentTimestamp(), FAILURE_SHARE));
}

List *
automatic_cubes(void)
{
	List *cubes = NIL;

	foreach_ptr(Listing, listing, directory_read())
	{
		Cube *cube = listing->is_automatic ? cube_by_id(listing->id) : NULL;

		if (cube != NULL && cube->is_automatic)
			cubes = lappend(cubes, cube);
	}
	return cubes;
}

int64
cube_bytes(const Cube *cube)
{
	Oid dictionary = readers_relid(cube->name);
	int64 bytes = OidIsValid(dictionary)
					  ? DatumGetInt64(DirectFunctionCall1(pg_total_relation_size,
														  ObjectIdGetDatum(dictionary)))
					  : 0;

	foreach_ptr(SegmentSummary, summary, describe_segments(cube->store))
		bytes += summary->bytes;
	return bytes;
}

static int64
cube_hits(const Cube *cube)
{
	int64 hits = 0;

	foreach_ptr(Usage, usage, workload_of(cube))
		if (usage_is_hit(usage))
			hits += usage->count;
	return hits;
}

static int64
source_writes(const Cube *cube)
{
	List *tables = NIL;
	int64 writes = 0;

	for (int i = 0; i < cube->model->source_count; i++)
		tables = list_concat_unique_oid(
			tables, find_all_inheritors(cube->model->sources[i].relid, NoLock, NULL));
	foreach_oid(relid, tables)
	{
		const PgStat_StatTabEntry *counts = pgstat_fetch_stat_tabentry(relid);

		if (counts != NULL)
			writes += counts->tuples_inserted + counts->tuples_updated + counts->tuples_deleted;
	}
	return writes;
}

Account
account_open(const Cube *cube, double saving)
{
	return (Account){cube->id, GetCurrentTimestamp(), cube_hits(cube), source_writes(cube),
					 .saving = saving};
}

int64
account_hits(const Account *account, const Cube *cube)
{
	return Max(cube_hits(cube) - account->hits, 0);
}

/* A person may have taken the cube over while we waited for it. */
void
automatic_cube_drop(const Cube *cube, const char *reason)
{
	cube = lock_against_builds(cube);
	if (!cube->is_automatic)
		return;
	cube_drop(cube, DROP_RESTRICT);
	decision_log(cube->name, "dropped", reason);
}

/* Why it cannot be kept at all, or NULL. */
static const char *
defect_of(const Cube *cube)
{
	Failure failure = failure_read(cube->id);

	if (cube->model == NULL)
		return psprintf("it is broken: %s", cube->fault);
	if (failure.count >= MAX_FAILURES)
		return psprintf("it cannot be kept current: %s", failure.message);
	return NULL;
}

/* Whether a query that it was made for has been slow all the same. */
static bool
was_bypassed(const Cube *cube)
{
	List *recorded = slow_queries_read();

	foreach_ptr(SlowQuery, purpose, purposes_read(cube->id))
		foreach_ptr(SlowQuery, query, recorded)
			if (query->digest == purpose->digest && slow_query_is_ripe(query))
				return true;
	return false;
}

/* Why it has not earned its place, or NULL.  Sets until when its queries are to get no other. */
static const char *
shortfall_of(const Cube *cube, const Account *account, TimestampTz *held_until)
{
	TimestampTz now = GetCurrentTimestamp();
	bool is_over = now >= periods_after(account->since, 1);
	double saved = (double) account_hits(account, cube) * account->saving;
	double cost = (double) (source_writes(cube) - account->writes) * WRITE_TIME;

	if (is_over && saved == 0 && was_bypassed(cube))
	{
		*held_until = periods_after(now, PERIODS_HELD);
		return "the queries that it was made for have run without it for a whole period";
	}
	if (is_over && saved == 0)
		return "no query has used it for a whole period";
	if (cost <= (is_over ? saved : Max(RUINOUS_RATIO * saved, RUINOUS_TIME)))
		return NULL;
	*held_until = periods_after(now, PERIODS_HELD);
	return psprintf("it cost writers about %.1f s, and saved readers %.1f s", cost / 1000,
					saved / 1000);
}

static bool
drop_if_unfit(const Cube *cube, const Account *account)
{
	TimestampTz held_until = periods_after(GetCurrentTimestamp(), FAILURE_SHARE);
	const char *reason = defect_of(cube);

	if (reason == NULL)
	{
		held_until = 0;
		reason = account == NULL ? "its build was interrupted"
				 : !owner_suits(cube->model, cube->owner)
					 ? "one of its tables has another owner"
					 : shortfall_of(cube, account, &held_until);
	}
	if (reason == NULL)
		return false;
	foreach_ptr(SlowQuery, query, held_until != 0 ? purposes_read(cube->id) : NIL)
		query_hold_back(query, held_until);
	automatic_cube_drop(cube, reason);
	return true;
}

/* Counters start from nothing after a crash or a reset, and a period must then start too. */
static void
restart_if_counted_anew(const Cube *cube, Account *account)
{
	if (cube_hits(cube) >= account->hits && source_writes(cube) >= account->writes)
		return;
	*account = account_open(cube, account->saving);
	account_write(account);
}

static void
start_period_if_due(const Cube *cube, Account *account)
{
	int64 optimized_hits = account->optimized_hits;

	if (GetCurrentTimestamp() < periods_after(account->since, 1))
		return;
	*account = account_open(cube, account->saving);
	account->optimized_hits = optimized_hits;
	account_write(account);
}

static bool
optimize_if_due(const Cube *cube, Account *account)
{
	int64 hits = cube_hits(cube);

	if (hits < Max(FIRST_OPTIMIZATION, OPTIMIZATION_GROWTH * account->optimized_hits) ||
		GetCurrentTimestamp() < periods_after(account->since, SETTLING_SHARE) ||
		!lock_against_builds(cube)->is_automatic)
		return false;
	(void) command_optimize(cube->name);
	account->optimized_hits = hits;
	account_write(account);
	decision_log(cube->name, "optimized",
				 psprintf("it has answered " INT64_FORMAT " queries", hits));
	return true;
}

/* What it was made to save, and what it has saved since. */
static double
worth_of(const Cube *cube)
{
	const Account *account = account_read(cube->id);
	double saved = account != NULL ? (double) account_hits(account, cube) * account->saving : 0;

	foreach_ptr(SlowQuery, query, purposes_read(cube->id))
		saved += query->milliseconds;
	return saved;
}

/* The queries of the one that goes may then get a smaller cube. */
bool
drop_if_over_budget(int64 budget)
{
	const Cube *poorest = NULL;
	double least = 0;
	int64 total = 0;

	foreach_ptr(Cube, cube, automatic_cubes())
	{
		int64 bytes = cube_bytes(cube);
		double worth = worth_of(cube) / (double) Max(bytes, 1);

		total += bytes;
		if (poorest == NULL || worth < least)
		{
			poorest = cube;
			least = worth;
		}
	}
	if (poorest == NULL || total <= budget)
		return false;
	automatic_cube_drop(
		poorest, psprintf("the cubes take %s of a budget of %s, and it saves least for its size",
						  size_text(total), size_text(budget)));
	return true;
}

bool
review_cubes(int64 budget)
{
	List *cubes = automatic_cubes();

	records_prune();
	foreach_ptr(Cube, cube, cubes)
	{
		Account *account = account_read(cube->id);

		if (account != NULL && cube->model != NULL)
			restart_if_counted_anew(cube, account);
		if (drop_if_unfit(cube, account))
			return true;
	}
	if (drop_if_over_budget(budget))
		return true;
	foreach_ptr(Cube, cube, cubes)
	{
		Account *account = account_read(cube->id);

		if (optimize_if_due(cube, account))
			return true;
		start_period_if_due(cube, account);
	}
	return false;
}
