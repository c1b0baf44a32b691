/*
 * cost.c
 *	  What reading the parts of an answer costs.
 */
#include "postgres.h"

#include "optimizer/optimizer.h"
#include "port/pg_bitutils.h"

#include "base/compat.h"
#include "scan/cost.h"
#include "scan/live_query.h"

/* In operator calls, which take some tens of nanoseconds. */
#define CELL_COST (0.5 * cpu_operator_cost)
#define PART_COST (40 * cpu_operator_cost)

/* A logged change is read, and one in a few is followed through some indexes. */
#define CHANGE_COST (20 * cpu_tuple_cost)
#define COUNTED_CHANGES 100000

/* However small a shard is, each part has a block or two of it. */
Cost
stored_cost(const Coverage *coverage)
{
	int parts = list_length(coverage->stored);
	double cells = coverage->cells * coverage->shard_share + 2.0 * BATCH_CELLS * parts;

	return Min(cells, coverage->cells) * CELL_COST + parts * PART_COST;
}

static bool
always_doubts(const Question *question, const Correction *correction)
{
	foreach_ptr(ScanColumn, column, question->request->columns)
	{
		const Measure *measure = column->kind == SCAN_MEASURE || column->kind == SCAN_MEMBER
									 ? list_nth(question->cube->model->measures, column->number)
									 : NULL;

		if (measure != NULL &&
			(!measure_subtracts(measure) || (correction->lost_sets & set_bit_of(measure))))
			return true;
	}
	return false;
}

/* Each removed row is taken to send a day of its segment to the sources. */
static double
doubtful_rows(const Question *question, const Coverage *coverage)
{
	double rows = 0;

	foreach_ptr(Segment, segment,
				coverage->focus->has_removed_cells ? coverage->focus->usable : NIL)
	{
		double days = 0;

		foreach_ptr(Correction, correction, ledger_corrections(coverage->holdings->ledger, segment))
			if (always_doubts(question, correction))
				days += (double) correction->removed;
		rows += (double) segment->rows *
				Min(days / days_within(question->cube->model->options.axis, segment->range), 1);
	}
	return rows;
}

Cost
change_cost(const Question *question, const Coverage *coverage)
{
	const Holdings *holdings = coverage->holdings;

	return (double) holdings_pending(holdings, COUNTED_CHANGES) * CHANGE_COST +
		   doubtful_rows(question, coverage) * pg_popcount32(holdings->sources) * 2 *
			   cpu_tuple_cost;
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
		cost += rows * columns * cpu_operator_cost;
	}
	return cost;
}
