/*
 * offer.c
 *	  What a cube can do for a rewritten level, and at what cost.
 */
#include "postgres.h"

#include <math.h>

#include "access/htup_details.h"
#include "access/relation.h"
#include "catalog/pg_index.h"
#include "catalog/pg_statistic.h"
#include "optimizer/clauses.h"
#include "optimizer/optimizer.h"
#include "parser/parsetree.h"
#include "utils/rel.h"
#include "utils/syscache.h"

#include "base/compat.h"
#include "changes/indexes.h"
#include "query/expr.h"
#include "rewrite/column_choice.h"
#include "rewrite/late.h"
#include "rewrite/narrowing.h"
#include "rewrite/offer.h"
#include "rewrite/selectivity.h"
#include "rewrite/shard_share.h"
#include "scan/cost.h"
#include "scan/wanted.h"

/* About the least that a row costs the tables: by an index, and in a parallel scan. */
#define INDEXED_ROW_COST (4 * cpu_tuple_cost)
#define SCANNED_ROW_COST (cpu_tuple_cost / 2)

/* A short range may lie in no whole bucket, and that says nothing about the grain. */
#define FEW_BUCKETS 4

/* An index finds so many rows in the time that it takes to plan and start a scan of a cube. */
#define FEW_ROWS 1000
#define FEW_ROWS_SHARE 0.01

static bool
reads_more_than_scan(Node *node, void *match)
{
	if (node != NULL && IsA(node, Var))
		return ((Var *) node)->varno != ((Match *) match)->scan || ((Var *) node)->varlevelsup > 0;
	return node != NULL &&
		   (IsA(node, SubLink) || expression_tree_walker(node, reads_more_than_scan, match));
}

static bool
estimate_value(Expr *expression, void *folder, Datum *value, bool *isnull)
{
	Const *estimate = (Const *) estimate_expression_value(folder, (Node *) expression);

	if (!IsA(estimate, Const))
		return false;
	*value = estimate->constvalue;
	*isnull = estimate->constisnull;
	return true;
}

/* Only costs depend on them: the scan finds its own parts, from the filters that it is given. */
static List *
expected_filters(Match *match)
{
	List *conditions =
		match->is_nullable ? NIL : list_concat_copy(match->join->on, match->join->where);
	List *filters = list_copy(match->policies);

	foreach_ptr(JoinItem, item, match->join->items)
		if (join_item_relation(item) == match->scan)
			conditions = list_concat(conditions, item->on);
	foreach_ptr(Node, condition, conditions)
		if (!reads_more_than_scan(condition, match))
			filters = lappend(filters, condition);
	return filters;
}

static Question
expected_question(const Cube *cube, Match *match)
{
	ColumnChoice *choice = palloc(sizeof(ColumnChoice));
	Query *query = match->query;
	List *filters = expected_filters(match);

	*choice = no_columns(match);
	choose_columns(choice,
				   list_make5(expand_grouped(query, query->targetList),
							  expand_grouped(query, query->havingQual), query->jointree, filters,
							  match->time_uses),
				   false);
	return (Question){cube,
					  &choice->request,
					  in_choice_terms(choice, filters),
					  in_choice_terms(choice, match->time_uses),
					  estimate_value,
					  folder_create(match->folder->glob->boundParams),
					  .is_estimate = true,
					  .policy_count = list_length(match->request.policies),
					  .barrier_count = list_length(match->request.barriers)};
}

Offer *
offer_create(const Cube *cube, Match *match, Snapshot snapshot)
{
	Assert(match->miss.kind == MISS_NONE && match->model == cube->model);

	Offer *offer = palloc(sizeof(Offer));

	*offer = (Offer){cube, match, .question = expected_question(cube, match)};

	const Holdings *holdings = holdings_create(cube, offer->question.request, snapshot);
	const Focus *focus =
		focus_create(holdings, offer->question.request, wanted_range(&offer->question));

	Coverage *coverage = coverage_create(holdings, focus, &offer->question, (Caution){0});

	coverage->change_cost = change_cost(&offer->question, coverage);
	coverage->shard_share = shard_share(&offer->question, holdings);
	offer->coverage = coverage;
	offer->cuboid = coverage_cuboid(offer->coverage);
	decode_late(match, offer->coverage);
	narrow_by_joins(match, coverage->cells);
	return offer;
}

static bool
splits_every_bucket(const Coverage *coverage)
{
	foreach_ptr(Periods, periods, coverage->periods)
		if (periods->whole_buckets == 0 && periods->split_buckets > FEW_BUCKETS)
			return true;
	return false;
}

/*
 * A segment whose integers could overflow is read live, so that the error is raised.  But it must
 * not be raised for a row that a join or a subquery would have dropped.
 */
static bool
may_overflow_in_vain(const Offer *offer)
{
	const Match *match = offer->match;

	if (!offer->coverage->focus->terms_fail ||
		(list_length(match->join->items) == 1 && !match->query->hasSubLinks))
		return false;
	foreach_ptr(ScanColumn, column, match->request.columns)
		if (column->term_bits > 0)
			return true;
	return false;
}

MissKind
offer_shortfall(const Offer *offer)
{
	const Focus *focus = offer->coverage->focus;

	if (offer->coverage->holdings->segments.count == 0)
		return MISS_NOT_BUILT;
	if (splits_every_bucket(offer->coverage))
		return MISS_SPLIT;
	if (may_overflow_in_vain(offer))
		return MISS_TERMS;
	if (focus->outside_count > 0 && !focus->stale_elsewhere)
		return MISS_NONE;
	if ((focus->usable == NIL && focus->segment_count + list_length(focus->uncovered) > 0) ||
		(focus->usable_rows == 0 && focus->stale_rows > 0))
		return focus->terms_fail ? MISS_TERMS : MISS_STALE;
	return MISS_NONE;
}

List *
offer_tables_left(const Offer *offer)
{
	List *tables = NIL;

	foreach_ptr(JoinItem, item, offer->match->join->items)
		for (int relation = -1; (relation = bms_next_member(item->relations, relation)) >= 0;)
			if (rt_fetch(relation, offer->match->query->rtable)->rtekind == RTE_RELATION)
				tables = lappend(tables, rt_fetch(relation, offer->match->query->rtable));
	return tables;
}

static double
rows_left(const Offer *offer)
{
	double rows = 0;

	foreach_ptr(RangeTblEntry, table, offer_tables_left(offer))
		rows += table_rows(table->relid);
	return rows;
}

/* A table that is left to join is read whole, and takes a row for each cell, at worst. */
Cost
offer_rough_cost(const Offer *offer)
{
	const Coverage *coverage = offer->coverage;
	int joins_left = list_length(offer->match->join->items) - 1;
	Selectivity share = sought_share(outlook_of(offer),
									 offer->match->is_nullable ? NIL : offer->match->join->where);

	return stored_cost(coverage, share) +
		   joins_left * (coverage->cells * share * cpu_tuple_cost + 1) +
		   rows_left(offer) * 2 * cpu_tuple_cost + rough_live_cost(coverage);
}

static double
rows_per_value(Relation table, AttrNumber column, double rows)
{
	HeapTuple statistics = SearchSysCache3(
		STATRELATTINH, ObjectIdGetDatum(RelationGetRelid(table)), Int16GetDatum(column),
		BoolGetDatum(table->rd_rel->relkind == RELKIND_PARTITIONED_TABLE));

	if (statistics == NULL)
		return 1;

	double distinct = ((Form_pg_statistic) GETSTRUCT(statistics))->stadistinct;

	ReleaseSysCache(statistics);
	return distinct > 0 ? rows / distinct : distinct < 0 ? -1 / distinct : 1;
}

static double
wanted_rows(const Coverage *coverage)
{
	return (coverage->stored_rows + coverage->split_rows + coverage->focus->stale_rows) *
		   coverage->shard_share;
}

/* The column that the question narrows to some shards, or NULL. */
static const Var *
shard_column(const Offer *offer)
{
	const Model *model = offer->cube->model;
	const Expr *shard = offer->coverage->shard_share < 1
							? model->attributes[model->options.shard_by].expression
							: NULL;

	return shard != NULL && IsA(shard, Var) ? (const Var *) shard : NULL;
}

bool
index_beats_cube(double rows, double table_rows)
{
	return rows <= Min(FEW_ROWS, FEW_ROWS_SHARE * table_rows);
}

static bool
are_few(const Offer *offer, double rows)
{
	return index_beats_cube(rows, offer->coverage->holdings->segments.rows);
}

static bool
lead_an_index(const Model *model, const Var *first, const Var *second)
{
	Relation table = relation_open(model->sources[first->varno - 1].relid, NoLock);
	bool found = false;

	foreach_oid(index, first->varno == second->varno ? RelationGetIndexList(table) : NIL)
	{
		HeapTuple row = SearchSysCache1(INDEXRELID, ObjectIdGetDatum(index));

		if (row == NULL)
			continue;

		const int2vector *columns = &((Form_pg_index) GETSTRUCT(row))->indkey;

		found |= columns->dim1 > 1 && columns->values[0] == first->varattno &&
				 columns->values[1] == second->varattno;
		ReleaseSysCache(row);
	}
	relation_close(table, NoLock);
	return found;
}

bool
offer_is_needless(const Offer *offer)
{
	const Model *model = offer->cube->model;
	const Coverage *coverage = offer->coverage;
	const Var *shard = shard_column(offer);

	if (!are_few(offer, wanted_rows(coverage)))
		return false;
	foreach_ptr(Periods, periods, coverage->periods)
	{
		const Var *time =
			(const Var *) ((TimeColumn *) list_nth(model->times, periods->time))->expression;

		if (periods->uses->decided == NIL || !IsA(time, Var))
			continue;
		if ((are_few(offer, wanted_rows(coverage) / coverage->shard_share) &&
			 leads_an_index(model, time)) ||
			(shard != NULL && lead_an_index(model, shard, time)))
			return true;
	}
	return shard != NULL &&
		   are_few(offer, coverage->shard_share * coverage->holdings->segments.rows) &&
		   leads_an_index(model, shard);
}

static Cost
least_index_cost(const Offer *offer)
{
	Relation fact = relation_open(offer->cube->model->sources[FACT_SOURCE].relid, NoLock);
	const Var *shard = shard_column(offer);
	double rows = INFINITY;

	foreach_oid(index, RelationGetIndexList(fact))
	{
		AttrNumber column = index_leading_column(index);

		if (shard != NULL && shard->varno == FACT_SOURCE + 1 && shard->varattno == column)
			rows = Min(rows, wanted_rows(offer->coverage));
		else if (column == InvalidAttrNumber || bms_is_member(column, offer->match->restricted))
			rows =
				Min(rows, rows_per_value(fact, column, offer->coverage->holdings->segments.rows));
	}
	relation_close(fact, NoLock);
	return random_page_cost + INDEXED_ROW_COST * rows;
}

/* An index may give the first groups in their order, and then nothing else is read. */
static bool
takes_first_groups(const Offer *offer)
{
	Query *query = offer->match->query;
	const Model *model = offer->cube->model;

	if (query->limitCount == NULL ||
		(query->sortClause != NIL && contain_agg_clause(get_sortgroupclause_expr(
										 linitial(query->sortClause), query->targetList))))
		return false;
	foreach_ptr(ScanColumn, column, offer->question.request->columns)
		if (column->kind == SCAN_DIMENSION && IsA(column->live, Var) &&
			leads_an_index(model, (Var *) column->live))
			return true;
	return false;
}

/* Reading every row always costs more than reading every cell. */
bool
offer_may_lose(const Offer *offer)
{
	const Coverage *coverage = offer->coverage;
	Cost cost = offer->stored_cost + offer->live_cost;
	bool reads_more = offer->live_cost > 0 || coverage->periods != NIL;

	return offer->reads_values || takes_first_groups(offer) ||
		   rows_left(offer) > coverage->holdings->segments.rows ||
		   (reads_more && cost > wanted_rows(coverage) * SCANNED_ROW_COST) ||
		   (offer->match->restricted != NULL && cost > least_index_cost(offer));
}

Cost
offer_least_table_cost(const Offer *offer)
{
	return Min(wanted_rows(offer->coverage) * SCANNED_ROW_COST, least_index_cost(offer));
}
