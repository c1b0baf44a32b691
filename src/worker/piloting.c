/*
 * piloting.c
 *	  When a worker does the autopilot's work, and in which transactions.
 */
#include "postgres.h"

#include "utils/guc.h"
#include "utils/timestamp.h"

#include "autopilot/review.h"
#include "autopilot/rework.h"
#include "base/compat.h"
#include "base/version.h"
#include "worker/attempt.h"
#include "worker/piloting.h"
#include "worker/process.h"
#include "worker/restoring.h"

#define ACTIVITY "autopilot"

/* A dashboard's queries come together, so a plan waits for a lull, but not for ever. */
#define LULL SECONDS(10)
#define LONGEST_DELAY SECONDS(60)

#define REVIEW_INTERVAL SECONDS(60)

/* After a rework it rests this many times as long, and twice as long after each setback. */
#define REST_FACTOR 2
#define FIRST_RETRY SECONDS(2)
#define MAX_DOUBLINGS 11

/* The share of the budget that it plans for at first, and how often it tries a smaller one. */
#define PLANNED_SHARE 0.9
#define MAX_PLANS 3

/* One transaction follows another for as long as each names a next. */
typedef struct Flight
{
	Pilot *pilot;
	MemoryContext context;
	void (*next)(struct Flight *flight, int64 budget);
	List *ripe;
	Rework *rework;
	double share;
	int plans;
} Flight;

static void plan(Flight *flight, int64 budget);

bool
pilot_notice(Pilot *pilot)
{
	bool is_on = directory_exists() && sql_is_current() && budget_read() != AUTOPILOT_OFF;

	pilot->due = is_on ? 0 : NEVER;
	return is_on;
}

static void
build(Flight *flight, int64 budget)
{
	double factor = rework_build(flight->rework, budget);

	flight->share *= factor;
	if (factor < 1 && flight->plans < MAX_PLANS)
		flight->next = plan;
	else if (factor < 1)
		queries_pass_over(flight->ripe);
}

static void
create(Flight *flight, int64 budget)
{
	flight->next = rework_create(flight->rework) ? create : build;
}

static void
plan(Flight *flight, int64 budget)
{
	flight->plans++;
	flight->rework = rework_plan(flight->ripe, budget, flight->share);
	if (flight->rework != NULL)
		flight->next = create;
}

/* Short periods are for trying it out, and then the waits are short too. */
static int64
within_period(int64 wait)
{
	return Min(wait, SECONDS(review_period) / 10);
}

static TimestampTz
time_to_plan(List *ripe)
{
	TimestampTz first = NEVER;
	TimestampTz last = 0;

	foreach_ptr(SlowQuery, query, ripe)
	{
		first = Min(first, query->ripened);
		last = Max(last, query->ripened);
	}
	return ripe == NIL ? NEVER : Min(last + within_period(LULL), first + LONGEST_DELAY);
}

static void
look(Flight *flight, int64 budget)
{
	Pilot *pilot = flight->pilot;
	TimestampTz now = GetCurrentTimestamp();

	if (pilot->review_due <= now)
	{
		if (review_cubes(budget))
		{
			flight->next = look;
			return;
		}
		pilot->review_due = now + within_period(REVIEW_INTERVAL);
	}
	flight->ripe = ripe_queries();

	TimestampTz planning = Max(time_to_plan(flight->ripe), pilot->rested);

	/* Without writes, reviews can wait for the launcher's next visit. */
	pilot->due = within_period(REVIEW_INTERVAL) < REVIEW_INTERVAL ? Min(planning, pilot->review_due)
																  : planning;
	if (planning <= now)
		flight->next = plan;
}

static void
take_next(void *argument)
{
	Flight *flight = argument;
	void (*step)(Flight *, int64) = flight->next;
	int64 budget = directory_exists() && sql_is_current() ? budget_read() : AUTOPILOT_OFF;

	flight->next = NULL;
	if (budget == AUTOPILOT_OFF)
		flight->pilot->due = NEVER;
	else if (restore_is_running())
		flight->pilot->due = GetCurrentTimestamp() + LULL;
	else
	{
		/* Its strong locks are polite, so it can afford to try for longer than a fold does. */
		set_config_option("lock_timeout", "2s", PGC_SUSET, PGC_S_OVERRIDE, GUC_ACTION_LOCAL, true,
						  0, false);
		MemoryContextSwitchTo(flight->context);
		step(flight, budget);
	}
}

void
pilot_step(Pilot *pilot)
{
	Flight flight = {pilot, CurrentMemoryContext, look, .share = PLANNED_SHARE};
	TimestampTz started = GetCurrentTimestamp();
	ErrorData *error = NULL;

	while (flight.next != NULL && error == NULL)
		error = attempt(ACTIVITY, take_next, &flight);
	if (error == NULL && flight.plans == 0)
		return;
	if (error != NULL && !error_is_yield(error))
		error_log(error, ACTIVITY);
	pilot->setbacks = error != NULL ? Min(pilot->setbacks + 1, MAX_DOUBLINGS) : 0;

	TimestampTz now = GetCurrentTimestamp();

	pilot->rested =
		now + REST_FACTOR * (now - started) + (error != NULL ? FIRST_RETRY << pilot->setbacks : 0);
	pilot->review_due = error != NULL ? pilot->rested : 0;
	pilot->due = pilot->rested;
}
