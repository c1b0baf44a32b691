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

Cost
stored_cost(const Coverage *coverage)
{
	return coverage->cells * CELL_COST + list_length(coverage->stored) * PART_COST;
}

Cost
rough_live_cost(const Coverage *coverage)
{
	return (coverage->focus->stale_rows + coverage->split_rows) *
			   pg_popcount32(coverage->holdings->sources) * cpu_tuple_cost +
		   list_length(coverage->focus->uncovered);
}

Cost
live_cost(const Question *question, const Coverage *coverage, int columns)
{
	Cost cost = 0;

	foreach_ptr(LiveQuery, query, live_queries(question, coverage))
	{
		double rows;

		cost += live_query_cost(query, &rows);
		cost += rows * columns * cpu_operator_cost;
	}
	return cost;
}
