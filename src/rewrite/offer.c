/*
 * offer.c
 *	  A rewritten level's scan, as the planner sees it: a relation with one path.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/relation.h"
#include "catalog/pg_index.h"
#include "catalog/pg_statistic.h"
#include "nodes/makefuncs.h"
#include "optimizer/clauses.h"
#include "optimizer/optimizer.h"
#include "optimizer/pathnode.h"
#include "optimizer/restrictinfo.h"
#include "utils/array.h"
#include "utils/rel.h"
#include "utils/selfuncs.h"
#include "utils/syscache.h"

#include "base/compat.h"
#include "query/comparison.h"
#include "query/expr.h"
#include "rewrite/late.h"
#include "rewrite/offer.h"
#include "scan/live_query.h"
#include "scan/node.h"
#include "scan/wanted.h"

/* In operator calls, which take some tens of nanoseconds. */
#define CELL_COST (0.5 * cpu_operator_cost)
#define PART_COST (40 * cpu_operator_cost)

/* About the least that fetching a row by an index costs. */
#define INDEXED_ROW_COST (4 * cpu_tuple_cost)

#define UNKNOWN_LIST_LENGTH 10

/* A smaller dictionary is kept decoded.  A larger one's values cost this to return, or to test. */
#define MANY_VALUES 8192
#define DECODING_COST (2 * cpu_tuple_cost)
#define TRIAL_COST (4 * cpu_tuple_cost)

/* The columns that a plan reads, renumbered from 1. */
typedef struct ColumnChoice
{
	const Match *match;
	ScanRequest request;
	List *vars;
	bool is_output;
} ColumnChoice;

static ColumnChoice
no_columns(const Match *match)
{
	ColumnChoice choice = {.match = match, .request = match->request};

	choice.request.columns = NIL;
	return choice;
}

static void
choose_column(Var *var, void *argument)
{
	ColumnChoice *choice = argument;

	if (var->varno != choice->match->scan || list_member(choice->vars, var))
		return;

	ScanColumn *column = palloc(sizeof(ScanColumn));

	*column = *(ScanColumn *) list_nth(choice->match->request.columns, var->varattno - 1);
	column->is_output = choice->is_output;
	choice->request.columns = lappend(choice->request.columns, column);
	choice->vars = lappend(choice->vars, copyObject(var));
}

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

/* Only costs depend on it: the scan finds its own range, from the filters that it is given. */
static Range
expected_range(Match *match)
{
	List *conditions =
		match->is_nullable ? NIL : list_concat_copy(match->join->on, match->join->where);
	List *filters = NIL;

	foreach_ptr(JoinItem, item, match->join->items)
		if (join_item_relation(item) == match->scan)
			conditions = list_concat(conditions, item->on);
	foreach_ptr(Node, condition, conditions)
		if (!reads_more_than_scan(condition, match))
			filters = lappend(filters, condition);
	return wanted_range(match->model, &match->request, filters, estimate_value,
						folder_create(match->folder->glob->boundParams));
}

Offer *
offer_create(const Cube *cube, Match *match, Snapshot snapshot)
{
	Assert(match->miss.kind == MISS_NONE && match->model == cube->model);

	Offer *offer = palloc0(sizeof(Offer));
	ColumnChoice choice = no_columns(match);
	Query *query = match->query;

	visit_vars((Node *) list_make3(expand_grouped(query, query->targetList),
								   expand_grouped(query, query->havingQual), query->jointree),
			   choose_column, &choice);
	offer->cube = cube;
	offer->match = match;
	offer->coverage = coverage_create(cube, &choice.request, snapshot);
	coverage_focus(offer->coverage, cube, &choice.request, expected_range(match), snapshot);
	offer->cuboid = coverage_cuboid(offer->coverage);
	decode_late(match, cube, offer->coverage);
	return offer;
}

MissKind
offer_shortfall(const Offer *offer)
{
	const Coverage *coverage = offer->coverage;

	if (coverage->all.count == 0)
		return MISS_NOT_BUILT;
	if (coverage->outside_count > 0 && !coverage->stale_elsewhere)
		return MISS_NONE;
	if ((coverage->usable == NIL && coverage->segment_count + coverage->live_count > 0) ||
		(coverage->usable_rows == 0 && coverage->stale_rows > 0))
		return coverage->terms_fail ? MISS_TERMS : MISS_STALE;
	return MISS_NONE;
}

static Cost
stored_cost(const Coverage *coverage)
{
	return coverage->cells * CELL_COST + coverage->part_count * PART_COST;
}

/* A table that is left to join takes a row for each cell, at worst. */
Cost
offer_rough_cost(const Offer *offer)
{
	const Coverage *coverage = offer->coverage;
	int joins_left = list_length(offer->match->join->items) - 1;
	int live_joins = pg_popcount32(offer->match->request.sources);

	return stored_cost(coverage) + joins_left * (coverage->cells * cpu_tuple_cost + 1) +
		   coverage->stale_rows * live_joins * cpu_tuple_cost + coverage->live_count;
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

static AttrNumber
leading_column(Oid index)
{
	HeapTuple row = SearchSysCache1(INDEXRELID, ObjectIdGetDatum(index));

	if (row == NULL)
		return InvalidAttrNumber;

	AttrNumber column = ((Form_pg_index) GETSTRUCT(row))->indkey.values[0];

	ReleaseSysCache(row);
	return column;
}

/* Reading every row always costs more than reading every cell, so only an index can win. */
bool
offer_may_lose(const Offer *offer)
{
	const Bitmapset *restricted = offer->match->restricted;
	bool may_lose = offer->reads_rows;

	if (may_lose || restricted == NULL)
		return may_lose;

	Relation fact = relation_open(offer->cube->model->sources[FACT_SOURCE].relid, NoLock);

	foreach_oid(index, RelationGetIndexList(fact))
	{
		AttrNumber column = leading_column(index);

		may_lose |= (column == InvalidAttrNumber || bms_is_member(column, restricted)) &&
					random_page_cost + INDEXED_ROW_COST *
										   rows_per_value(fact, column, offer->coverage->all.rows) <
						stored_cost(offer->coverage);
	}
	relation_close(fact, NoLock);
	return may_lose;
}

static bool
reads_member(const Match *match, Expr *condition)
{
	ColumnChoice choice = no_columns(match);

	visit_vars((Node *) condition, choose_column, &choice);
	foreach_ptr(ScanColumn, column, choice.request.columns)
		if (column->kind == SCAN_MEMBER)
			return true;
	return false;
}

static int
sources_read(const Match *match, const Expr *filter)
{
	return pg_popcount32(expression_sources((Node *) live_filter(&match->request, filter)));
}

/*
 * The scan applies the safe conditions, then those on one table, then those across tables, as
 * PostgreSQL would have.  Conditions with a subplan or a member, and the unsafe ones after them,
 * are left over.
 */
static List *
order_filters(const Match *match, List *conditions, List **left_over)
{
	List *safe = NIL;
	List *single = NIL;
	List *across = NIL;

	foreach_ptr(Expr, condition, conditions)
	{
		bool stays = contain_subplans((Node *) condition) || reads_member(match, condition);
		List **list = !stays && filter_is_safe(condition)	? &safe
					  : stays || *left_over != NIL			? left_over
					  : sources_read(match, condition) <= 1 ? &single
															: &across;

		*list = lappend(*list, condition);
	}
	return list_concat(list_concat(safe, single), across);
}

static Plan *
make_plan(PlannerInfo *root, RelOptInfo *relation, CustomPath *path, List *targets, List *clauses,
		  List *children)
{
	const Offer *offer = linitial(path->custom_private);
	List *left_over = NIL;
	List *filters = order_filters(offer->match, extract_actual_clauses(clauses, false), &left_over);
	ColumnChoice choice = no_columns(offer->match);

	choice.is_output = true;
	visit_vars((Node *) list_make2(relation->reltarget->exprs, left_over), choose_column, &choice);
	choice.is_output = false;
	visit_vars((Node *) filters, choose_column, &choice);

	/* A plan node with no columns of its own would be taken for a scan of a table. */
	if (choice.vars == NIL)
	{
		choice.vars = list_make1(make_bigint(0));
		choice.request.columns = list_make1(palloc0(sizeof(ScanColumn)));
		((ScanColumn *) linitial(choice.request.columns))->kind = SCAN_ROWS;
	}

	CustomScan *plan = cuboid_scan_create(&choice.request, offer->cuboid);

	foreach_ptr(Expr, var, choice.vars)
		plan->custom_scan_tlist =
			lappend(plan->custom_scan_tlist,
					makeTargetEntry(var, (AttrNumber) (list_length(plan->custom_scan_tlist) + 1),
									NULL, false));
	plan->scan.plan.targetlist = targets;
	plan->scan.plan.qual = left_over;
	plan->custom_exprs = filters;
	plan->flags = path->flags;
	return &plan->scan.plan;
}

static double
value_count(const Offer *offer, const ScanColumn *column)
{
	int attribute = column->kind == SCAN_DIMENSION ? column->number : -1;

	if (column->kind == SCAN_MEMBER)
		attribute = ((Measure *) list_nth(offer->cube->model->measures, column->number))->attribute;
	if (attribute < 0)
		return 1;
	return Max(coverage_dictionary(offer->coverage, offer->cube, attribute, NULL).code_limit - 1,
			   1);
}

static double
element_count(const Expr *array)
{
	const Const *constant = (const Const *) array;

	if (!IsA(array, Const) || constant->constisnull)
		return UNKNOWN_LIST_LENGTH;

	ArrayType *elements = DatumGetArrayTypeP(constant->constvalue);

	return ArrayGetNItems(ARR_NDIM(elements), ARR_DIMS(elements));
}

static Selectivity
filter_selectivity(const Offer *offer, const Expr *filter)
{
	ColumnChoice choice = no_columns(offer->match);
	List *values = NIL;
	List *arrays = NIL;

	visit_vars((Node *) unconstify(Expr *, filter), choose_column, &choice);

	const ScanColumn *column =
		list_length(choice.vars) == 1 ? linitial(choice.request.columns) : NULL;

	if (column == NULL || column->kind != SCAN_DIMENSION ||
		!filter_lists_values(filter, &offer->cube->model->attributes[column->number].codec, &values,
							 &arrays))
		return DEFAULT_INEQ_SEL;

	double listed = list_length(values);

	foreach_ptr(Expr, array, arrays)
		listed += element_count(array);
	return Min(listed / value_count(offer, column), 1);
}

static double
estimate_rows(Offer *offer, const RelOptInfo *relation)
{
	ColumnChoice choice = no_columns(offer->match);
	Selectivity share = 1;
	double groups = 1;
	double members = 0;

	foreach_ptr(Expr, filter, extract_actual_clauses(relation->baserestrictinfo, false))
		share *= filter_selectivity(offer, filter);
	share = Min(share / coverage_share(offer->coverage), 1);
	visit_vars((Node *) relation->reltarget->exprs, choose_column, &choice);
	foreach_ptr(ScanColumn, column, choice.request.columns)
	{
		if (column->kind == SCAN_MEMBER)
			members += value_count(offer, column);
		else
			groups *= value_count(offer, column);
	}
	groups = Min(groups, offer->coverage->cells * share);
	offer->reads_rows |= members > 0 || offer->match->request.by_members;
	return clamp_row_est(Min(groups * (1 + members), offer->coverage->usable_rows * share));
}

/* How many values of large dictionaries the expression decodes, over so many cells. */
static double
values_decoded(const Offer *offer, Node *expression, double cells)
{
	ColumnChoice choice = no_columns(offer->match);
	double values = 0;

	visit_vars(expression, choose_column, &choice);
	foreach_ptr(ScanColumn, column, choice.request.columns)
		if (column->kind == SCAN_DIMENSION && !column->is_token &&
			value_count(offer, column) > MANY_VALUES)
			values += Min(value_count(offer, column), cells);
	return values;
}

static bool
needs_few_values(const Offer *offer, Expr *filter)
{
	ColumnChoice choice = no_columns(offer->match);
	List *unused = NIL;

	visit_vars((Node *) filter, choose_column, &choice);

	const ScanColumn *column =
		list_length(choice.vars) == 1 ? linitial(choice.request.columns) : NULL;

	if (column == NULL || column->kind != SCAN_DIMENSION || !filter_is_safe(filter))
		return false;

	const Codec *codec = &offer->cube->model->attributes[column->number].codec;

	return filter_lists_values(filter, codec, &unused, &unused) ||
		   filter_is_monotonic(filter, codec);
}

/* With a value for nearly each row, this is what makes the table cheaper than the cube. */
static Cost
decoding_cost(Offer *offer, const RelOptInfo *relation)
{
	double cells = offer->coverage->cells;
	List *others = NIL;

	foreach_ptr(Expr, filter, extract_actual_clauses(relation->baserestrictinfo, false))
	{
		if (needs_few_values(offer, filter))
			cells *= filter_selectivity(offer, filter);
		else
			others = lappend(others, filter);
	}

	double tested = values_decoded(offer, (Node *) others, cells);
	double returned = values_decoded(offer, (Node *) relation->reltarget->exprs, relation->rows);

	offer->reads_rows |= tested + returned > MANY_VALUES;
	return tested * TRIAL_COST + returned * DECODING_COST;
}

/* The planner would expect 200 groups of a million, and its hash table would spill many times. */
HeapTuple
offer_statistics(const Offer *offer, AttrNumber number)
{
	const ScanColumn *column = list_nth(offer->match->request.columns, number - 1);

	if (column->kind != SCAN_DIMENSION || value_count(offer, column) <= MANY_VALUES)
		return NULL;

	Datum values[Natts_pg_statistic] = {0};
	bool nulls[Natts_pg_statistic] = {0};
	Relation catalog = relation_open(StatisticRelationId, AccessShareLock);

	values[Anum_pg_statistic_stadistinct - 1] = Float4GetDatum((float4) value_count(offer, column));
	for (int i = Anum_pg_statistic_stanumbers1 - 1; i < Natts_pg_statistic; i++)
		nulls[i] = true;

	HeapTuple statistics = heap_form_tuple(RelationGetDescr(catalog), values, nulls);

	relation_close(catalog, AccessShareLock);
	return statistics;
}

static bool
has_parameter(Node *node, void *unused)
{
	return node != NULL &&
		   (IsA(node, Param) || IsA(node, SubPlan) || IsA(node, AlternativeSubPlan) ||
			expression_tree_walker(node, has_parameter, NULL));
}

static Cost
live_cost(Offer *offer, PlannerInfo *root, const RelOptInfo *relation)
{
	const ScanRequest *request = &offer->match->request;
	List *filters = NIL;
	int range_count;

	if (offer->coverage->live_count == 0)
		return 0;
	foreach_ptr(Expr, filter, extract_actual_clauses(relation->baserestrictinfo, false))
		if (!has_parameter((Node *) filter, NULL))
			filters = lappend(filters, live_filter(request, filter));

	const PlannedStmt *live = live_plan(offer->cube->model, request, offer->coverage, filters, NIL,
										root->glob->boundParams, &range_count);

	if (live == NULL)
		return 0;
	offer->reads_rows = true;
	return live->planTree->total_cost +
		   live->planTree->plan_rows * cpu_operator_cost * list_length(relation->reltarget->exprs);
}

static const CustomPathMethods path_methods = {.CustomName = "CuboidScan",
											   .PlanCustomPath = make_plan};

void
offer_add_path(Offer *offer, PlannerInfo *root, RelOptInfo *relation)
{
	CustomPath *path = makeNode(CustomPath);

	relation->rows = estimate_rows(offer, relation);
	relation->tuples = relation->rows;

	path->path.pathtype = T_CustomScan;
	path->path.parent = relation;
	path->path.pathtarget = relation->reltarget;
	path->path.param_info = get_baserel_parampathinfo(root, relation, relation->lateral_relids);
	path->path.rows = relation->rows;
	path->path.startup_cost = stored_cost(offer->coverage) + live_cost(offer, root, relation) +
							  decoding_cost(offer, relation);
	path->path.total_cost = path->path.startup_cost + relation->rows * cpu_tuple_cost;
	path->flags = CUSTOMPATH_SUPPORT_PROJECTION;
	path->custom_private = list_make1(offer);
	path->methods = &path_methods;
	relation->pathlist = NIL;
	add_path(relation, &path->path);
}
