/*
 * scan_path.c
 *	  An offer's scan, as the planner sees it: a relation with one path.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/relation.h"
#include "catalog/pg_statistic.h"
#include "nodes/makefuncs.h"
#include "optimizer/clauses.h"
#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "optimizer/pathnode.h"
#include "port/pg_bitutils.h"
#include "utils/rel.h"
#include "utils/selfuncs.h"

#include "base/compat.h"
#include "query/comparison.h"
#include "query/expr.h"
#include "rewrite/column_choice.h"
#include "rewrite/scan_path.h"
#include "rewrite/security.h"
#include "rewrite/times.h"
#include "scan/cost.h"
#include "scan/node.h"

/* A smaller dictionary is kept decoded.  A larger one's values cost this to return, or to test. */
#define MANY_VALUES 8192
#define DECODING_COST (2 * cpu_tuple_cost)
#define TRIAL_COST (4 * cpu_tuple_cost)

/* Filters are often correlated, and the planner rescans the other side of a join for "one" row. */
#define FEWEST_ROWS 25

/* A group is found, summed and returned. */
#define ROW_COST (3 * cpu_tuple_cost)

static bool
reads_member(const Match *match, Expr *condition)
{
	ColumnChoice choice = no_columns(match);

	choose_columns(&choice, condition, false);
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
	ScanConditions conditions = scan_conditions(offer->match, clauses);
	List *filters = list_concat(list_concat_copy(conditions.policies, conditions.barriers),
								order_filters(offer->match, conditions.others, &left_over));
	ColumnChoice choice = no_columns(offer->match);

	List *time_uses = copyObjectImpl(offer->match->time_uses);

	/* The uses in a condition with a subplan are among the match's. */
	foreach_ptr(Node, condition, left_over)
		if (!contain_subplans(condition))
			time_uses =
				list_concat(time_uses, time_uses_within(offer->match, list_make1(condition)));
	choose_columns(&choice, list_make2(relation->reltarget->exprs, left_over), true);
	choose_columns(&choice, list_make2(filters, time_uses), false);

	/* A plan node with no columns of its own would be taken for a scan of a table. */
	if (choice.vars == NIL)
	{
		choice.vars = list_make1(make_bigint(0));
		choice.request.columns = list_make1(palloc0(sizeof(ScanColumn)));
		((ScanColumn *) linitial(choice.request.columns))->kind = SCAN_ROWS;
	}

	CustomScan *plan =
		cuboid_scan_create(&choice.request, offer->cuboid, list_length(conditions.policies),
						   list_length(conditions.barriers));

	foreach_ptr(Expr, var, choice.vars)
		plan->custom_scan_tlist =
			lappend(plan->custom_scan_tlist,
					makeTargetEntry(var, (AttrNumber) (list_length(plan->custom_scan_tlist) + 1),
									NULL, false));
	plan->scan.plan.targetlist = targets;
	plan->scan.plan.qual = left_over;
	plan->custom_exprs = list_make2(filters, time_uses);
	plan->flags = path->flags;
	return &plan->scan.plan;
}

static List *
all_conditions(const Offer *offer, const RelOptInfo *relation)
{
	ScanConditions conditions = scan_conditions(offer->match, relation->baserestrictinfo);

	return list_concat(list_concat(conditions.policies, conditions.barriers), conditions.others);
}

bool
scan_applies_all_conditions(const Offer *offer)
{
	List *restrictions = offer->path->parent->baserestrictinfo;
	List *left_over = NIL;

	order_filters(offer->match, scan_conditions(offer->match, restrictions).others, &left_over);
	return left_over == NIL && !offer->root->hasPseudoConstantQuals;
}

static double
value_count(const Offer *offer, const ScanColumn *column)
{
	int attribute = column->kind == SCAN_DIMENSION ? column->number : -1;

	if (column->kind == SCAN_MEMBER)
		attribute = ((Measure *) list_nth(offer->cube->model->measures, column->number))->attribute;
	if (attribute < 0)
		return column->kind == SCAN_TIME ? offer->coverage->period_count : 1;
	return Max(holdings_dictionary(offer->coverage->holdings, attribute).code_limit - 1, 1);
}

/* An array that a subquery gives has as many as that has rows. */
static double
listed_elements(const Offer *offer, const Expr *array)
{
	const Param *parameter = (const Param *) array;

	foreach_node(SubPlan, subquery, offer->root->init_plans)
		if (IsA(array, Param) && parameter->paramkind == PARAM_EXEC &&
			subquery->subLinkType == ARRAY_SUBLINK &&
			list_member_int(subquery->setParam, parameter->paramid))
			return planner_subplan_get_plan(offer->root, subquery)->plan_rows;
	return expected_elements(array);
}

static Selectivity
filter_selectivity(const Offer *offer, const Expr *filter)
{
	ColumnChoice choice = no_columns(offer->match);
	List *values = NIL;
	List *arrays = NIL;

	choose_columns(&choice, unconstify(Expr *, filter), false);

	const ScanColumn *column =
		list_length(choice.vars) == 1 ? linitial(choice.request.columns) : NULL;

	/* The coverage has allowed for it. */
	if (column != NULL && column->kind == SCAN_TIME)
		return 1;
	if (column == NULL || column->kind != SCAN_DIMENSION ||
		!filter_lists_values(filter, &offer->cube->model->attributes[column->number].codec, &values,
							 &arrays))
		return DEFAULT_INEQ_SEL;

	double listed = list_length(values);

	foreach_ptr(Expr, array, arrays)
		listed += listed_elements(offer, array);
	return Min(listed / value_count(offer, column), 1);
}

static double
estimate_rows(Offer *offer, const RelOptInfo *relation)
{
	ColumnChoice choice = no_columns(offer->match);
	Selectivity share = 1;
	double groups = 1;
	double members = 0;

	foreach_ptr(Expr, filter, all_conditions(offer, relation))
		share *= filter_selectivity(offer, filter);
	if (offer->coverage->periods == NIL)
		share = Min(share / coverage_share(offer->coverage), 1);
	choose_columns(&choice, relation->reltarget->exprs, false);
	foreach_ptr(ScanColumn, column, choice.request.columns)
	{
		if (column->kind == SCAN_MEMBER)
			members += value_count(offer, column);
		else
			groups *= value_count(offer, column);
	}
	groups = Min(groups, Max(offer->coverage->cells * share, FEWEST_ROWS));
	offer->reads_values = members > 0 || offer->match->request.by_members;
	return clamp_row_est(
		Min(groups * (1 + members), Max(offer->coverage->stored_rows * share, FEWEST_ROWS)));
}

/* How many values of large dictionaries the expression decodes, over so many cells. */
static double
values_decoded(const Offer *offer, Node *expression, double cells)
{
	ColumnChoice choice = no_columns(offer->match);
	double values = 0;

	choose_columns(&choice, expression, false);
	foreach_ptr(ScanColumn, column, choice.request.columns)
		if ((column->kind == SCAN_DIMENSION || column->kind == SCAN_MEMBER) && !column->is_token &&
			value_count(offer, column) > MANY_VALUES)
			values += Min(value_count(offer, column), cells);
	return values;
}

static bool
needs_few_values(const Offer *offer, Expr *filter)
{
	ColumnChoice choice = no_columns(offer->match);
	List *unused = NIL;

	choose_columns(&choice, filter, false);

	const ScanColumn *column =
		list_length(choice.vars) == 1 ? linitial(choice.request.columns) : NULL;

	if (column == NULL || column->kind != SCAN_DIMENSION || !filter_is_safe(filter))
		return false;

	const Codec *codec = &offer->cube->model->attributes[column->number].codec;

	return filter_lists_values(filter, codec, &unused, &unused) ||
		   filter_is_monotonic(filter, codec);
}

/* Of the values of the columns that an expression reads, among so many cells. */
static double
combinations(const Offer *offer, void *expression, double cells)
{
	ColumnChoice choice = no_columns(offer->match);
	double count = 1;

	choose_columns(&choice, expression, false);
	foreach_ptr(ScanColumn, column, choice.request.columns)
		count *= value_count(offer, column);
	return Min(count, cells);
}

static Cost
evaluation_cost(const Offer *offer, Expr *filter, double times)
{
	QualCost cost;

	cost_qual_eval_node(&cost, (Node *) filter, offer->root);
	return cost.startup + times * cost.per_tuple;
}

/*
 * With a value for nearly each row, this is what makes the table cheaper than the cube.  The scan
 * tries a filter once for each combination of values.  One with a subplan is tried on each row.
 */
static Cost
value_cost(Offer *offer, const RelOptInfo *relation, Cost *decoding)
{
	double cells = offer->coverage->cells;
	List *others = NIL;
	Cost cost = 0;

	foreach_ptr(Expr, filter, all_conditions(offer, relation))
	{
		if (needs_few_values(offer, filter))
			cells *= filter_selectivity(offer, filter);
		else
			others = lappend(others, filter);
	}
	foreach_ptr(Expr, filter, others)
	{
		double trials = combinations(offer,
									 contain_subplans((Node *) filter)
										 ? list_make2(filter, relation->reltarget->exprs)
										 : list_make1(filter),
									 cells);

		cost += evaluation_cost(offer, filter, trials) +
				(trials > MANY_VALUES ? trials * TRIAL_COST : 0);
	}

	double tested = values_decoded(offer, (Node *) others, cells);
	double returned = values_decoded(offer, (Node *) relation->reltarget->exprs, relation->rows);

	offer->reads_values |= tested + returned > MANY_VALUES;
	*decoding = returned * DECODING_COST;
	return cost;
}

HeapTuple
distinct_statistics(double values_apart)
{
	Datum values[Natts_pg_statistic] = {0};
	bool nulls[Natts_pg_statistic] = {0};
	Relation catalog = relation_open(StatisticRelationId, AccessShareLock);

	values[Anum_pg_statistic_stadistinct - 1] = Float4GetDatum((float4) values_apart);
	for (int i = Anum_pg_statistic_stanumbers1 - 1; i < Natts_pg_statistic; i++)
		nulls[i] = true;

	HeapTuple statistics = heap_form_tuple(RelationGetDescr(catalog), values, nulls);

	relation_close(catalog, AccessShareLock);
	return statistics;
}

/* Without them the planner expects 200 values of every column, in groups and in joins. */
HeapTuple
scan_statistics(const Offer *offer, AttrNumber number)
{
	const ScanColumn *column = list_nth(offer->match->request.columns, number - 1);

	if (column->kind != SCAN_DIMENSION)
		return NULL;

	return distinct_statistics(value_count(offer, column));
}

static const CustomPathMethods path_methods = {.CustomName = "CuboidScan",
											   .PlanCustomPath = make_plan};

void
scan_path_add(Offer *offer, PlannerInfo *root, RelOptInfo *relation)
{
	CustomPath *path = makeNode(CustomPath);
	Cost decoding;

	offer->root = root;
	offer->path = &path->path;
	relation->rows = estimate_rows(offer, relation);
	relation->tuples = relation->rows;

	path->path.pathtype = T_CustomScan;
	path->path.parent = relation;
	path->path.pathtarget = relation->reltarget;
	path->path.param_info = get_baserel_parampathinfo(root, relation, relation->lateral_relids);
	path->path.rows = relation->rows;
	offer->cost = stored_cost(offer->coverage) + live_cost(&offer->question, offer->coverage,
														   list_length(relation->reltarget->exprs));
	path->path.startup_cost = offer->cost + value_cost(offer, relation, &decoding);
	path->path.total_cost = path->path.startup_cost + relation->rows * ROW_COST + decoding;
	path->flags = CUSTOMPATH_SUPPORT_PROJECTION;
	path->custom_private = list_make1(offer);
	path->methods = &path_methods;
	relation->pathlist = NIL;
	add_path(relation, &path->path);
}
