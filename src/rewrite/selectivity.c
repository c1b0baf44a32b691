/*
 * selectivity.c
 *	  What the planner should expect of the values in a scan's columns.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/relation.h"
#include "catalog/pg_statistic.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/syscache.h"

#include "base/compat.h"
#include "query/comparison.h"
#include "query/expr.h"
#include "rewrite/selectivity.h"
#include "scan/spans.h"

/* Fewer cells cost so little that no closer estimate is worth its time. */
#define MANY_CELLS 50000

/* Nor is the contest close where a cell stands for more rows. */
#define ROWS_PER_CELL 8

/* Whether it is worth reading anything for them. */
static bool
needs_close_estimates(const Coverage *coverage)
{
	return coverage->cells >= Max(MANY_CELLS, coverage->stored_rows / ROWS_PER_CELL);
}

/* Of the main part. */
static double
values_in_part(const Outlook *outlook, const StoredPart *part, int dimension, bool closely)
{
	Coverage *coverage = unconstify(Coverage *, outlook->coverage);
	double values = Max((double) part->segment->code_limits[dimension] - 1, 1);

	if (!closely || outlook->match->model->attributes[dimension].sources == source_bit(FACT_SOURCE))
		return values;
	if (coverage->code_spans == NULL)
	{
		MemoryContext caller = MemoryContextSwitchTo(GetMemoryChunkContext(coverage));

		coverage->code_spans = code_spans(coverage->holdings, part);
		MemoryContextSwitchTo(caller);
	}
	return coverage->code_spans[dimension] > 0 ? Min(values, coverage->code_spans[dimension])
											   : values;
}

/* A dictionary has every value of a lookup, and the facts may use few. */
double
close_value_count(const Outlook *outlook, int attribute)
{
	const Coverage *coverage = outlook->coverage;
	const StoredPart *part = coverage_main_part(coverage);
	double count = Max(holdings_dictionary(coverage->holdings, attribute).code_limit - 1, 1);

	if (part == NULL || part->correction != NULL || attribute >= part->segment->dimension_count ||
		outlook->match->model->attributes[attribute].sources == source_bit(FACT_SOURCE))
		return count;

	const Segment *segment = part->segment;
	double values = values_in_part(outlook, part, attribute, true);

	for (int i = 0; i < segment->cuboid_count; i++)
		if (segment->cuboids[i].id & dimension_bit(attribute, segment->dimension_count))
			values = Min(values, (double) segment->cuboids[i].cells);
	return Min(count, values * Max(coverage->holdings->segments.rows / (double) segment->rows, 1));
}

double
value_count(const Outlook *outlook, const ScanColumn *column)
{
	int attribute = column->kind == SCAN_DIMENSION ? column->number : -1;

	if (column->kind == SCAN_MEMBER)
		attribute =
			((Measure *) list_nth(outlook->match->model->measures, column->number))->attribute;
	if (attribute < 0)
		return column->kind == SCAN_TIME ? outlook->coverage->period_count : 1;
	if (needs_close_estimates(outlook->coverage))
		return close_value_count(outlook, attribute);
	return Max(holdings_dictionary(outlook->coverage->holdings, attribute).code_limit - 1, 1);
}

typedef struct ColumnSearch
{
	int scan;
	AttrNumber found; /* negative for several */
} ColumnSearch;

static void
note_column(Var *var, void *argument)
{
	ColumnSearch *search = argument;

	if (var->varno == search->scan)
		search->found = search->found == 0 || search->found == var->varattno ? var->varattno : -1;
}

const ScanColumn *
only_column(const Outlook *outlook, const Expr *condition)
{
	ColumnSearch search = {outlook->match->scan, 0};

	visit_vars((Node *) unconstify(Expr *, condition), note_column, &search);
	return search.found > 0 ? list_nth(outlook->match->request.columns, search.found - 1) : NULL;
}

/* An array that a subquery gives has as many as that has rows. */
static double
listed_elements(const Outlook *outlook, const Expr *array)
{
	const Param *parameter = (const Param *) array;

	foreach_node(SubPlan, subquery, outlook->root != NULL ? outlook->root->init_plans : NIL)
		if (IsA(array, Param) && parameter->paramkind == PARAM_EXEC &&
			subquery->subLinkType == ARRAY_SUBLINK &&
			list_member_int(subquery->setParam, parameter->paramid))
			return planner_subplan_get_plan(outlook->root, subquery)->plan_rows;
	return expected_elements(array);
}

Selectivity
listed_share(const Outlook *outlook, const Expr *condition)
{
	const ScanColumn *column = only_column(outlook, condition);
	List *values = NIL;
	List *arrays = NIL;

	if (column == NULL || column->kind != SCAN_DIMENSION ||
		!filter_lists_values(condition, &outlook->match->model->attributes[column->number].codec,
							 &values, &arrays))
		return -1;

	double listed = list_length(values);

	foreach_ptr(Expr, array, arrays)
		listed += listed_elements(outlook, array);
	return Min(listed / value_count(outlook, column), 1);
}

static Selectivity
dimension_share(const Outlook *outlook, List *conditions, int dimension)
{
	Selectivity least = 1;

	foreach_ptr(Expr, condition, conditions)
	{
		const ScanColumn *column = only_column(outlook, condition);
		Selectivity share =
			column != NULL && column->kind == SCAN_DIMENSION && column->number == dimension
				? listed_share(outlook, condition)
				: -1;

		least = share >= 0 ? Min(least, share) : least;
	}
	return least;
}

/*
 * Each key cuts the runs of equal earlier keys in shorter ones, and a run that is sought costs a
 * block more than its length.  Dependent keys make runs longer than this, and the share less.
 */
Selectivity
sought_share(const Outlook *outlook, List *conditions)
{
	const StoredPart *part =
		outlook->coverage->cells >= MANY_CELLS ? coverage_main_part(outlook->coverage) : NULL;

	if (part == NULL)
		return 1;

	double blocks = (double) part->cuboid->tree.leaves; /* in a run */
	Selectivity share = 1;

	for (int i = 0; blocks > 2 && conditions != NIL && i < part->segment->dimension_count; i++)
	{
		int dimension = (int) part->segment->key_order[i];

		if ((part->cuboid->id & dimension_bit(dimension, part->segment->dimension_count)) == 0)
			continue;

		double values =
			values_in_part(outlook, part, dimension, needs_close_estimates(outlook->coverage));

		share *= Min(dimension_share(outlook, conditions, dimension) * (1 + values / blocks), 1);
		blocks /= values;
	}
	return share;
}

static HeapTuple
statistics_like(HeapTuple row, double values_apart)
{
	HeapTuple statistics = heap_copytuple(row);

	((Form_pg_statistic) GETSTRUCT(statistics))->stadistinct = (float4) values_apart;
	return statistics;
}

static HeapTuple
blank_statistics(void)
{
	Datum values[Natts_pg_statistic] = {0};
	bool nulls[Natts_pg_statistic] = {0};
	Relation catalog = relation_open(StatisticRelationId, AccessShareLock);
	MemoryContext caller = MemoryContextSwitchTo(CacheMemoryContext);

	for (int i = Anum_pg_statistic_stanumbers1 - 1; i < Natts_pg_statistic; i++)
		nulls[i] = true;

	HeapTuple statistics = heap_form_tuple(RelationGetDescr(catalog), values, nulls);

	MemoryContextSwitchTo(caller);
	relation_close(catalog, AccessShareLock);
	return statistics;
}

HeapTuple
distinct_statistics(double values_apart)
{
	static HeapTuple blank;

	if (blank == NULL)
		blank = blank_statistics();
	return statistics_like(blank, values_apart);
}

/* From the system cache.  A lookup's say nothing of how often the facts use each value. */
static HeapTuple
table_statistics(const Outlook *outlook, const ScanColumn *column)
{
	const Var *var = (const Var *) column->live;
	Oid fact = outlook->match->model->sources[FACT_SOURCE].relid;

	if (column->kind != SCAN_DIMENSION || column->is_token || !IsA(var, Var) ||
		var->varno != FACT_SOURCE + 1 || !needs_close_estimates(outlook->coverage) ||
		outlook->match->request.hides_rows)
		return NULL;
	return SearchSysCache3(STATRELATTINH, ObjectIdGetDatum(fact), Int16GetDatum(var->varattno),
						   BoolGetDatum(get_rel_relkind(fact) == RELKIND_PARTITIONED_TABLE));
}

bool
has_table_statistics(const Outlook *outlook, const ScanColumn *column)
{
	HeapTuple row = table_statistics(outlook, column);

	if (row != NULL)
		ReleaseSysCache(row);
	return row != NULL;
}

/* Without them the planner expects 200 values of every column, in groups and in joins. */
HeapTuple
scan_statistics(const Outlook *outlook, AttrNumber number)
{
	const ScanColumn *column = list_nth(outlook->match->request.columns, number - 1);

	if (column->kind != SCAN_DIMENSION)
		return NULL;

	HeapTuple own = table_statistics(outlook, column);

	if (own == NULL)
		return distinct_statistics(value_count(outlook, column));

	HeapTuple statistics = statistics_like(own, value_count(outlook, column));

	ReleaseSysCache(own);
	return statistics;
}
