/*
 * greedy.c
 *	  Adding the cuboids that speed queries up most for what they cost.
 *
 * This is the greedy choice by benefit per unit of space of Harinarayan, Rajaraman and Ullman, with
 * three departures.
 *
 * The benefit is the fall in the logarithm of the time of the expected queries: a query made ten
 * times as fast counts the same whether it was slow or quick.
 *
 * The cost is the work of building, which includes reading the parent.  So middling cuboids come
 * first, and small ones are then cheap to make from them.
 *
 * The lattice is never listed.  Each round starts from the queries that are served worst, and
 * widens each a dimension at a time for as long as that pays.  The cuboids on these paths are the
 * candidates.
 */
#include "postgres.h"

#include <math.h>

#include "miscadmin.h"

#include "selection/demand.h"
#include "selection/greedy.h"

/*
 * Planning and starting a query take as long as scanning so many cells.  In a small cube we count
 * less, since a few cuboids cost next to nothing there.
 */
#define QUERY_OVERHEAD_CELLS 30000
#define MAX_OVERHEAD_SHARE 0.1

/* Work is counted in bytes written, and reading is much quicker. */
#define READ_WORK_PER_BYTE 0.04

/*
 * Any cuboid has a fixed cost.  In a large cube it is charged a share of the budget instead, or
 * tiny cuboids that help little would take all the places.
 */
#define CUBOID_WORK 16384
#define CUBOID_BUDGET_SHARE (0.5 / MAX_GREEDY_CUBOIDS)

/* A cuboid must not have more than this share of its parent's cells. */
#define MAX_PARENT_SHARE 0.75

/* A whole budget's worth of work must buy this much benefit: queries a fifth faster, or so. */
#define MIN_BENEFIT_PER_BUDGET 0.18

#define PATHS_PER_ROUND 2
#define PATHS_BEFORE_FIRST_ROUND 16
#define MAX_FRUITLESS_ROUNDS 24
#define MAX_PATHS 768

typedef struct ExpectedQuery
{
	CuboidId cuboid;
	double weight;
	double time;	  /* the logarithm of it, with the cuboids chosen so far */
	double best_time; /* the same if it had a cuboid of its own */
	bool explored;	  /* since its time last changed */
} ExpectedQuery;

typedef struct Candidate
{
	CuboidId cuboid;
	double cells;
	double bytes;
	double parent_cells; /* of its smallest chosen superset */
	double parent_bytes;
	double benefit; /* when last computed; later choices can only lower it */
} Candidate;

typedef struct Greedy
{
	const CuboidPolicy *policy;
	Estimator *estimator;
	double room;	   /* bytes left in the budget */
	double min_yield;  /* benefit per unit of work */
	double fixed_work; /* for each cuboid */
	double overhead_cells;
	int query_count;
	ExpectedQuery *queries;
	ExpectedQuery *nearby; /* scratch space for some of them */
	int path_count;
	List *candidates;
	List *chosen; /* of Candidates too */
} Greedy;

static double
scan_time(const Greedy *greedy, double cells)
{
	return log1p(greedy->overhead_cells + cells);
}

static double
benefit_to(const Greedy *greedy, const ExpectedQuery *queries, int count,
		   const Candidate *candidate)
{
	double time = scan_time(greedy, candidate->cells);
	double benefit = 0;

	for (int i = 0; i < count; i++)
		if (cuboid_covers(candidate->cuboid, queries[i].cuboid) && time < queries[i].time)
			benefit += queries[i].weight * (queries[i].time - time);
	return benefit;
}

/* Benefit per unit of work; 0 for a cuboid that is too large. */
static double
yield(const Greedy *greedy, const Candidate *candidate)
{
	if (candidate->bytes > greedy->room ||
		candidate->cells > MAX_PARENT_SHARE * candidate->parent_cells)
		return 0;
	return candidate->benefit /
		   (candidate->bytes + READ_WORK_PER_BYTE * candidate->parent_bytes + greedy->fixed_work);
}

static void
offer_parent(Candidate *candidate, const Candidate *parent)
{
	if (cuboid_covers(parent->cuboid, candidate->cuboid) && parent->cells < candidate->parent_cells)
	{
		candidate->parent_cells = parent->cells;
		candidate->parent_bytes = parent->bytes;
	}
}

static Candidate
make_candidate(const Greedy *greedy, CuboidId cuboid, double cells)
{
	Candidate candidate = {.cuboid = cuboid,
						   .cells = cells,
						   .bytes = bytes_for_cells(greedy->estimator, cuboid, cells),
						   .parent_cells = HUGE_VAL};
	ListCell *cell;

	foreach(cell, greedy->chosen)
		offer_parent(&candidate, lfirst(cell));
	return candidate;
}

static Candidate *
estimate_candidate(const Greedy *greedy, CuboidId cuboid)
{
	Candidate *candidate = palloc(sizeof(Candidate));

	*candidate = make_candidate(greedy, cuboid, estimate_cells(greedy->estimator, cuboid));
	candidate->benefit = benefit_to(greedy, greedy->queries, greedy->query_count, candidate);
	return candidate;
}

static void
choose(Greedy *greedy, Candidate *candidate)
{
	double time = scan_time(greedy, candidate->cells);
	ListCell *cell;

	for (ExpectedQuery *query = greedy->queries; query < greedy->queries + greedy->query_count;
		 query++)
		if (cuboid_covers(candidate->cuboid, query->cuboid) && time < query->time)
		{
			query->time = time;
			query->explored = false;
		}
	foreach(cell, greedy->candidates)
		offer_parent(lfirst(cell), candidate);
	greedy->room -= candidate->bytes;
	greedy->chosen = lappend(greedy->chosen, candidate);
}

/* The legal cuboids one step wider. */
static int
list_steps(const Greedy *greedy, CuboidId cuboid, CuboidId *steps)
{
	CuboidId base = base_cuboid(estimator_dimension_count(greedy->estimator));
	int count = 0;

	for (CuboidId absent = base & ~cuboid; absent != 0; absent &= absent - 1)
	{
		CuboidId step =
			natural_cuboid(greedy->policy->rules, greedy->estimator, cuboid | (absent & -absent));

		if (step != base)
			steps[count++] = step;
	}
	return count;
}

/* Gathers the few queries that one of the steps might speed up, so that steps are quick to try. */
static int
gather_nearby(const Greedy *greedy, const Candidate *from, const CuboidId *steps, int step_count)
{
	CuboidId reach[MAX_DIMENSIONS] = {0}; /* by bit: the union of the steps that add it */
	double time = scan_time(greedy, from->cells);
	int count = 0;

	for (int i = 0; i < step_count; i++)
		for (CuboidId added = steps[i] & ~from->cuboid; added != 0; added &= added - 1)
			reach[pg_rightmost_one_pos64(added)] |= steps[i];

	for (int i = 0; i < greedy->query_count; i++)
	{
		const ExpectedQuery *query = &greedy->queries[i];
		CuboidId missing = query->cuboid & ~from->cuboid;

		if ((missing == 0 || cuboid_covers(reach[pg_rightmost_one_pos64(missing)], missing)) &&
			time < query->time)
			greedy->nearby[count++] = *query;
	}
	return count;
}

/* The step that promises the highest yield, if that beats "to_beat"; otherwise 0. */
static CuboidId
best_step(const Greedy *greedy, const Candidate *from, double to_beat)
{
	CuboidId steps[MAX_DIMENSIONS];
	int step_count = list_steps(greedy, from->cuboid, steps);
	int nearby_count = gather_nearby(greedy, from, steps, step_count);
	CuboidId best = 0;

	for (int i = 0; i < step_count; i++)
	{
		double cells = guess_wider_cells(greedy->estimator, from->cuboid, steps[i]);
		Candidate step = make_candidate(greedy, steps[i], cells);

		step.benefit = benefit_to(greedy, greedy->nearby, nearby_count, &step);
		if (yield(greedy, &step) > to_beat)
		{
			to_beat = yield(greedy, &step);
			best = steps[i];
		}
	}
	return best;
}

static void
explore_from(Greedy *greedy, CuboidId cuboid)
{
	while (cuboid != 0)
	{
		Candidate *candidate = estimate_candidate(greedy, cuboid);
		bool forbidden = policy_forbids(greedy->policy, cuboid);

		CHECK_FOR_INTERRUPTS();
		if (!forbidden)
			greedy->candidates = lappend(greedy->candidates, candidate);
		cuboid = best_step(greedy, candidate, forbidden ? 0 : yield(greedy, candidate));
	}
}

/* The unexplored query with the most to gain, or NULL. */
static ExpectedQuery *
neediest_query(const Greedy *greedy)
{
	ExpectedQuery *neediest = NULL;
	double most = 0;

	for (ExpectedQuery *query = greedy->queries; query < greedy->queries + greedy->query_count;
		 query++)
	{
		double gain = query->weight * (query->time - query->best_time + log(MAX_PARENT_SHARE));

		if (!query->explored && gain > most)
		{
			most = gain;
			neediest = query;
		}
	}
	return neediest;
}

static void
explore(Greedy *greedy, int paths)
{
	for (; paths > 0 && greedy->path_count < MAX_PATHS; paths--)
	{
		ExpectedQuery *query = neediest_query(greedy);

		if (query == NULL)
			return;
		query->explored = true;
		greedy->path_count++;
		explore_from(greedy, query->cuboid);
	}
}

/* NULL if none is worth building.  A benefit is computed afresh only if the old one would win. */
static Candidate *
best_candidate(const Greedy *greedy)
{
	double to_beat = greedy->min_yield;
	Candidate *best = NULL;
	ListCell *cell;

	foreach(cell, greedy->candidates)
	{
		Candidate *candidate = lfirst(cell);

		if (yield(greedy, candidate) <= to_beat)
			continue;
		candidate->benefit = benefit_to(greedy, greedy->queries, greedy->query_count, candidate);
		if (yield(greedy, candidate) > to_beat)
		{
			to_beat = yield(greedy, candidate);
			best = candidate;
		}
	}
	return best;
}

static void
expect_queries(Greedy *greedy)
{
	const Demand *demands =
		expected_demands(greedy->policy, greedy->estimator, &greedy->query_count);

	greedy->queries = palloc(greedy->query_count * sizeof(ExpectedQuery));
	greedy->nearby = palloc(greedy->query_count * sizeof(ExpectedQuery));
	for (int i = 0; i < greedy->query_count; i++)
		greedy->queries[i] = (ExpectedQuery){
			.cuboid = demands[i].cuboid,
			.weight = demands[i].weight,
			.time = HUGE_VAL,
			.best_time = scan_time(greedy, guess_cells(greedy->estimator, demands[i].cuboid))};
}

int
greedy_extend(const CuboidPolicy *policy, Estimator *estimator, CuboidId *cuboids, int count)
{
	int limit = count + MAX_GREEDY_CUBOIDS;
	double budget = Min(policy->budget, limit) * estimate_bytes(estimator, cuboids[0]);
	double base_cells = estimate_cells(estimator, cuboids[0]);
	Greedy greedy = {.policy = policy,
					 .estimator = estimator,
					 .room = budget,
					 .min_yield = MIN_BENEFIT_PER_BUDGET / budget,
					 .fixed_work = Max(CUBOID_WORK, CUBOID_BUDGET_SHARE * budget),
					 .overhead_cells = Min(QUERY_OVERHEAD_CELLS, MAX_OVERHEAD_SHARE * base_cells)};

	expect_queries(&greedy);
	for (int i = 0; i < count; i++)
		choose(&greedy, estimate_candidate(&greedy, cuboids[i]));

	explore(&greedy, PATHS_BEFORE_FIRST_ROUND);
	for (int fruitless = 0; fruitless < MAX_FRUITLESS_ROUNDS && count < limit; fruitless++)
	{
		Candidate *best = best_candidate(&greedy);

		if (best != NULL)
		{
			choose(&greedy, best);
			cuboids[count++] = best->cuboid;
			fruitless = 0;
		}
		explore(&greedy, PATHS_PER_ROUND);
	}
	return count;
}
