/*
 * cost.c
 *	  What reading the parts of an answer costs.
 */
#include "postgres.h"

#include <math.h>

#include "optimizer/optimizer.h"
#include "port/pg_bitutils.h"

#include "base/compat.h"
#include "changes/indexes.h"
#include "flat/lookup_key.h"
#include "query/expr.h"
#include "query/join_list.h"
#include "scan/cost.h"
#include "scan/live_query.h"
#include "scan/logged.h"

/* In operator calls, which take some tens of nanoseconds. */
#define CELL_COST (0.5 * cpu_operator_cost)
#define PART_COST (40 * cpu_operator_cost)
#define SPAN_COST (16 * cpu_operator_cost)

/* A logged change is read, and one in a few is followed through some indexes. */
#define CHANGE_COST (20 * cpu_tuple_cost)
#define COUNTED_CHANGES 100000

/* For a changed lookup: a fact that no index spares, and one that has the changed row. */
#define SOUGHT_ROW_COST (3 * cpu_tuple_cost)
#define FOLLOWED_ROW_COST (20 * cpu_tuple_cost)

/* So much could decide a contest, and is worth a look at the changes themselves. */
#define NOTABLE_COST 500

/* However little is sought, each part has a block or two of it.  A shard's share is known best. */
Cost
stored_cost(const Coverage *coverage, Selectivity sought)
{
	int parts = list_length(coverage->stored);
	double cells = coverage->cells * (coverage->shard_share < 1 ? coverage->shard_share : sought) +
				   2.0 * BATCH_CELLS * parts;
	Cost cost = Min(cells, coverage->cells) * CELL_COST + parts * PART_COST;

	foreach_ptr(Periods, periods, coverage->periods)
		cost += periods->span_count * periods_scale(periods) * SPAN_COST;
	return cost;
}

/* An extreme is in doubt if the removed row was the one that had it, in its group. */
static double
doubt_chance(const Question *question, const Coverage *coverage, const Correction *correction)
{
	double chance = 0;

	foreach_ptr(ScanColumn, column, question->request->columns)
	{
		const Measure *measure = column->kind == SCAN_MEASURE || column->kind == SCAN_MEMBER
									 ? list_nth(question->cube->model->measures, column->number)
									 : NULL;

		if (measure == NULL)
			continue;
		if (!measure_subtracts(measure) || (correction->lost_sets & set_bit_of(measure)))
			return 1;
		if (measure->slots[0] == SLOT_MAX)
			chance += coverage->cells / Max(coverage->stored_rows, 1);
	}
	return Min(chance, 1);
}

/* Each doubtful row is taken to send a day of its segment to the sources. */
static double
doubtful_rows(const Question *question, const Coverage *coverage)
{
	double rows = 0;

	foreach_ptr(Segment, segment,
				coverage->focus->has_removed_cells ? coverage->focus->usable : NIL)
	{
		double days = 0;

		foreach_ptr(Correction, correction, ledger_corrections(coverage->holdings->ledger, segment))
			days += doubt_chance(question, coverage, correction) * (double) correction->removed;
		rows += (double) segment->rows *
				Min(days / days_within(question->cube->model->options.axis, segment->range), 1);
	}
	return rows;
}

static bool
has_quick_key(const Model *model, const Source *lookup)
{
	foreach_ptr(Expr, key, keys_sought(lookup))
		if (IsA(strip_relabeling(key), Var) && leads_an_index(model, (Var *) strip_relabeling(key)))
			return true;
	return false;
}

/* Of all rows from the sources, with no plan for them. */
static Cost
rows_cost(const Holdings *holdings, double rows)
{
	return rows * pg_popcount32(holdings->sources) * 2 * cpu_tuple_cost;
}

/* A trace that meets too many facts is given up, and then every row is read live. */
static Cost
seeking_cost(const Holdings *holdings, const TraceRequest *request, int source, double keys)
{
	const Model *model = holdings->cube->model;
	const Source *lookup = &model->sources[source];
	double rows = holdings->segments.rows;
	double facts = rows * keys / Max(table_rows(lookup->relid), keys);
	bool scans = expression_sources((Node *) keys_sought(lookup)) == source_bit(FACT_SOURCE) &&
				 !has_quick_key(model, lookup);

	return (scans ? rows * SOUGHT_ROW_COST : 0) +
		   Min(facts, (double) request->allowance) * FOLLOWED_ROW_COST +
		   (facts > (double) request->allowance ? rows_cost(holdings, rows) : 0);
}

/* Most changes of a lookup are new rows, or of columns that the question does not read. */
static Cost
lookup_change_cost(const Question *question, const Holdings *holdings, int source, int64 changes)
{
	TraceRequest request = logged_request(question->request, holdings);
	Cost most = seeking_cost(holdings, &request, source, (double) changes);

	if (most < NOTABLE_COST)
		return most;

	/* A changed row has an old image and a new one. */
	int64 images = trace_count_sought(&request, source);

	return images > 0 ? seeking_cost(holdings, &request, source, ceil((double) images / 2)) : 0;
}

Cost
change_cost(const Question *question, const Coverage *coverage)
{
	const Holdings *holdings = coverage->holdings;
	Cost cost = rows_cost(holdings, doubtful_rows(question, coverage));

	for (int source = 0; source < question->cube->model->source_count; source++)
	{
		int64 changes = holdings_pending(holdings, source_bit(source), COUNTED_CHANGES);

		cost += (double) changes * CHANGE_COST;
		if (changes > 0 && source != FACT_SOURCE && coverage->stored != NIL)
			cost += lookup_change_cost(question, holdings, source, changes);
	}
	return cost;
}

Cost
rough_live_cost(const Coverage *coverage)
{
	return (coverage->focus->stale_rows + coverage->split_rows) * coverage->shard_share *
			   pg_popcount32(coverage->holdings->sources) * cpu_tuple_cost +
		   list_length(coverage->focus->uncovered) + coverage->change_cost;
}

Cost
live_cost(const Question *question, const Coverage *coverage, int columns)
{
	Cost cost = coverage->change_cost;

	foreach_ptr(LiveQuery, query, live_queries(question, coverage))
	{
		double rows;

		cost += live_query_cost(query, &rows);
		cost += rows * (cpu_tuple_cost + columns * cpu_operator_cost);
	}
	return cost;
}
