/*
 * demand.c
 *	  The queries that a cube should expect: those observed, and a guess at the others.
 *
 * A dashboard groups and filters by a handful of dimensions, and favours those with few values.
 * Each aggregation group gets an equal share of the queries.  Where a group has too many sets of
 * some width to list, a random few stand for them.
 *
 * Where a time is stored in levels, nearly every query has it, beside fewer other dimensions.  Even
 * a chart by month needs the fine levels, for the ends of its range and for another zone's months.
 */
#include "postgres.h"

#include <math.h>

#include "common/pg_prng.h"
#include "miscadmin.h"

#include "base/compat.h"
#include "lattice/group.h"
#include "selection/demand.h"

/* The share of the queries that name one dimension, two, and so on. */
static const double width_shares[] = {0.08, 0.20, 0.32, 0.26, 0.14};

/* Of the queries with a time, those that name no other dimension, one, and so on. */
static const double timed_width_shares[] = {0.2, 0.45, 0.27, 0.08};

#define TIMED_SHARE 0.8

/* A level gets this many of the queries of the next coarser one. */
#define FINER_LEVEL_SHARE 0.8

/* A fine level counts for more where the base cuboid, sorted by shard, cannot be read by the hour.
 */
#define SHARDED_FINER_SHARE 0.99

#define SETS_PER_WIDTH 2048

/* Beyond about so many values, a dimension is asked for less and less. */
#define POPULAR_VALUES 300.0

/* Against 1 for the queries that nobody has run yet. */
#define OBSERVED_WEIGHT 4

typedef struct Forecast
{
	const LatticeRules *rules;
	const Estimator *estimator;
	double finer_share;
	pg_prng_state random;
	int quota; /* of sets for one width of one group */
	int count;
	Demand *demands;

	/* The dimensions of the current group. */
	int dimension_count;
	CuboidId bits[MAX_DIMENSIONS];
	double popularity[MAX_DIMENSIONS];
} Forecast;

CuboidId
natural_cuboid(const LatticeRules *rules, const Estimator *estimator, CuboidId wanted)
{
	CuboidId legal = rules_complete(rules, wanted);
	CuboidId closed = estimate_closure(estimator, legal);

	return closed == legal || rules_allow(rules, closed) ? closed : legal;
}

static void
enter_group(Forecast *forecast, CuboidId includes)
{
	forecast->dimension_count = 0;
	for (; includes != 0; includes &= includes - 1)
	{
		CuboidId bit = includes & -includes;
		double values = guess_cells(forecast->estimator, bit);

		forecast->bits[forecast->dimension_count] = bit;
		forecast->popularity[forecast->dimension_count++] = 1 / sqrt(1 + values / POPULAR_VALUES);
	}
}

/* Adds every set made of "set" and "width" more dimensions from "first" on. */
static void
add_all_sets(Forecast *forecast, Demand set, int first, int width)
{
	if (width == 0)
		forecast->demands[forecast->count++] = set;
	for (int i = first; width > 0 && i + width <= forecast->dimension_count; i++)
	{
		Demand wider = {set.cuboid | forecast->bits[i], set.weight * forecast->popularity[i]};

		add_all_sets(forecast, wider, i + 1, width - 1);
	}
}

static void
add_random_set(Forecast *forecast, int width)
{
	Demand set = {.weight = 1};

	while (cuboid_width(set.cuboid) < width)
	{
		uint64 i = pg_prng_uint64_range(&forecast->random, 0, forecast->dimension_count - 1);

		if (!(set.cuboid & forecast->bits[i]))
			set = (Demand){set.cuboid | forecast->bits[i], set.weight * forecast->popularity[i]};
	}
	forecast->demands[forecast->count++] = set;
}

static double
binomial(int n, int k)
{
	double ways = 1;

	for (int i = 0; i < k; i++)
		ways = ways * (n - i) / (i + 1);
	return ways;
}

/* Queries that have the given levels, and "width" dimensions of the current group. */
static void
add_width(Forecast *forecast, CuboidId levels, int width, double share)
{
	int first = forecast->count;
	double total = 0;

	CHECK_FOR_INTERRUPTS();
	forecast->demands =
		repalloc(forecast->demands, (forecast->count + forecast->quota) * sizeof(Demand));
	if (binomial(forecast->dimension_count, width) <= forecast->quota)
		add_all_sets(forecast, (Demand){.weight = 1}, 0, width);
	else
		for (int i = 0; i < forecast->quota; i++)
			add_random_set(forecast, width);

	for (int i = first; i < forecast->count; i++)
		total += forecast->demands[i].weight;
	for (int i = first; i < forecast->count; i++)
	{
		Demand *demand = &forecast->demands[i];

		demand->cuboid =
			natural_cuboid(forecast->rules, forecast->estimator, demand->cuboid | levels);
		demand->weight *= share / total;
	}
}

static void
add_time(Forecast *forecast, const Chain *levels, double share)
{
	share *= (1 - forecast->finer_share) / (1 - pow(forecast->finer_share, levels->length));
	for (int level = 0; level < levels->length; level++)
		for (int width = 0; width < (int) lengthof(timed_width_shares); width++)
			add_width(forecast, levels->steps[level], width,
					  share * pow(forecast->finer_share, level) * timed_width_shares[width]);
}

static void
add_group(Forecast *forecast, CuboidId includes, double share, int quota)
{
	List *times = NIL;
	int levels = 0;

	foreach_ptr(Chain, time, rules_times(forecast->rules))
	{
		if ((includes & time->steps[0]) == 0)
			continue;
		times = lappend(times, time);
		levels += time->length;
		includes &= ~time->steps[time->length - 1];
	}
	enter_group(forecast, includes);
	forecast->quota = Max(quota / (1 + levels), 1);
	for (int i = 0; i < (int) lengthof(width_shares); i++)
		add_width(forecast, 0, i + 1,
				  share * width_shares[i] * (times != NIL ? 1 - TIMED_SHARE : 1));
	foreach_ptr(Chain, time, times)
		add_time(forecast, time, share * TIMED_SHARE / list_length(times));
}

static int
compare_demands(const void *left, const void *right)
{
	const Demand *a = left;
	const Demand *b = right;

	return (a->cuboid > b->cuboid) - (a->cuboid < b->cuboid);
}

int
demands_merge(Demand *demands, int count)
{
	int kept = 0;

	qsort(demands, count, sizeof(Demand), compare_demands);
	for (int i = 0; i < count; i++)
	{
		if (kept > 0 && demands[kept - 1].cuboid == demands[i].cuboid)
			demands[kept - 1].weight += demands[i].weight;
		else
			demands[kept++] = demands[i];
	}
	return kept;
}

/* Where the groups leave a query to the base cuboid, the user does not expect it. */
static int
drop_base(Demand *demands, int count, CuboidId base)
{
	double total = 0;

	if (count > 0 && demands[count - 1].cuboid == base)
		count--;
	for (int i = 0; i < count; i++)
		total += demands[i].weight;
	for (int i = 0; i < count; i++)
		demands[i].weight /= total;
	return count;
}

/* The forecast so far weighs 1 in all. */
static void
add_observed(Forecast *forecast, const Demand *observed, int observed_count)
{
	double total = 0;

	forecast->demands =
		repalloc(forecast->demands, (forecast->count + observed_count) * sizeof(Demand));
	for (const Demand *demand = observed; demand < observed + observed_count; demand++)
		total += demand->weight;
	for (const Demand *demand = observed; demand < observed + observed_count; demand++)
		forecast->demands[forecast->count++] =
			(Demand){natural_cuboid(forecast->rules, forecast->estimator, demand->cuboid),
					 OBSERVED_WEIGHT * demand->weight / total};
}

Demand *
expected_demands(const CuboidPolicy *policy, const Estimator *estimator, int *count)
{
	const LatticeRules *rules = policy->rules;
	int groups = rules_group_count(rules);
	Forecast forecast = {.rules = rules,
						 .estimator = estimator,
						 .finer_share =
							 policy->is_sharded ? SHARDED_FINER_SHARE : FINER_LEVEL_SHARE,
						 .demands = palloc(0)};

	pg_prng_seed(&forecast.random, 0);
	for (int group = 0; group < groups; group++)
		add_group(&forecast, rules_group_includes(rules, group) & ~policy->unasked, 1.0 / groups,
				  SETS_PER_WIDTH / groups);
	add_observed(&forecast, policy->observed, policy->observed_count);
	*count = drop_base(forecast.demands, demands_merge(forecast.demands, forecast.count),
					   base_cuboid(estimator_dimension_count(estimator)));
	return forecast.demands;
}
