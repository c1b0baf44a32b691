/*
 * scan_estimate.c
 *	  The rows and the cost of an offer's scan.
 */
#include "postgres.h"

#include "optimizer/clauses.h"
#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "utils/selfuncs.h"

#include "base/compat.h"
#include "query/comparison.h"
#include "rewrite/column_choice.h"
#include "rewrite/scan_estimate.h"
#include "rewrite/security.h"
#include "rewrite/selectivity.h"
#include "scan/cost.h"

/* A smaller dictionary is kept decoded.  A larger one's values cost this to return, or to test. */
#define MANY_VALUES 8192
#define DECODING_COST (2 * cpu_tuple_cost)
#define TRIAL_COST (4 * cpu_tuple_cost)

/* Filters are often correlated, and the planner rescans the other side of a join for "one" row. */
#define FEWEST_ROWS 25

/* A group is found, summed and returned. */
#define ROW_COST (3 * cpu_tuple_cost)

/* The planner expects a tenth as many groups of several columns as a relation has tuples. */
#define TUPLES_PER_GROUP 10

/* The scan's conditions by how it applies them, each with the share of cells that they leave. */
typedef struct Filters
{
	List *all;
	List *own;				 /* those that are no policies or barriers */
	List *tried;			 /* on values, and not decided by a few searches */
	Selectivity by_searches; /* of the others */
	Selectivity by_codes;	 /* of those on one column, which the scan applies first */
	Selectivity by_scan;	 /* of all but those with a subplan */
	Selectivity share;
} Filters;

static bool
is_searched(const Offer *offer, const Expr *filter, Selectivity listed)
{
	const ScanColumn *column = only_column(outlook_of(offer), filter);

	return column != NULL && column->kind == SCAN_DIMENSION && filter_is_safe(filter) &&
		   (listed >= 0 ||
			filter_is_monotonic(filter, &offer->cube->model->attributes[column->number].codec));
}

/* Those that the planner knows better are added to "known", and taken as 1 here. */
static Selectivity
filter_selectivity(const Offer *offer, Expr *filter, Selectivity listed, List **known)
{
	const ScanColumn *column = only_column(outlook_of(offer), filter);
	Expr *value;

	/* The coverage has allowed for it. */
	if (column != NULL && column->kind == SCAN_TIME)
		return 1;
	if (column == NULL || contain_subplans((Node *) filter))
		return DEFAULT_INEQ_SEL;
	if (listed >= 0)
		return listed;
	if (has_table_statistics(outlook_of(offer), column))
	{
		*known = lappend(*known, filter);
		return 1;
	}
	if (filter_equated_column(filter, &value) == NULL)
		return DEFAULT_INEQ_SEL;
	return Min((IsA(filter, OpExpr) ? 1 : expected_elements(value)) /
				   value_count(outlook_of(offer), column),
			   1);
}

static Filters
read_filters(const Offer *offer)
{
	ScanConditions conditions =
		scan_conditions(offer->match, offer->path->parent->baserestrictinfo);
	Filters filters = {
		list_concat(list_concat(conditions.policies, conditions.barriers), conditions.others),
		conditions.others,
		NIL,
		1,
		1,
		1,
		1};
	List *known = NIL;

	foreach_ptr(Expr, filter, filters.all)
	{
		Selectivity listed = listed_share(outlook_of(offer), filter);
		Selectivity share = filter_selectivity(offer, filter, listed, &known);

		filters.share *= share;
		if (!contain_subplans((Node *) filter))
			filters.by_scan *= share;
		if (!contain_subplans((Node *) filter) && only_column(outlook_of(offer), filter) != NULL)
			filters.by_codes *= share;
		if (is_searched(offer, filter, listed))
			filters.by_searches *= share;
		else
			filters.tried = lappend(filters.tried, filter);
	}

	Selectivity share = clauselist_selectivity(offer->root, known, 0, JOIN_INNER, NULL);

	filters.share *= share;
	filters.by_scan *= share;
	filters.by_codes *= share;
	return filters;
}

static void
estimate_rows(Offer *offer, RelOptInfo *relation, Selectivity share)
{
	ColumnChoice choice = no_columns(offer->match);
	double groups = 1;
	double members = 0;
	int member_columns = 0;
	int keys = 0;

	if (offer->coverage->periods == NIL)
		share = Min(share / coverage_share(offer->coverage), 1);
	choose_columns(&choice, relation->reltarget->exprs, false);
	foreach_ptr(ScanColumn, column, choice.request.columns)
	{
		keys += is_key_kind(column->kind);
		member_columns += column->kind == SCAN_MEMBER;
		if (column->kind == SCAN_MEMBER)
			members += value_count(outlook_of(offer), column);
		else
			groups *= value_count(outlook_of(offer), column);
	}
	groups = Min(groups, Max(offer->coverage->cells * share, FEWEST_ROWS));
	offer->reads_values = members > 0 || offer->match->request.by_members;

	/* A group has a row of its own, and one for each of its members. */
	double rows = Max(offer->coverage->stored_rows * share, FEWEST_ROWS);

	relation->rows =
		clamp_row_est(Min(groups, rows) + Min(groups * members, rows * member_columns));
	relation->tuples = keys > 1 ? relation->rows * TUPLES_PER_GROUP : relation->rows;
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
			value_count(outlook_of(offer), column) > MANY_VALUES)
			values += Min(value_count(outlook_of(offer), column), cells);
	return values;
}

/* Of the values of the columns that an expression reads, among so many cells. */
static double
combinations(const Offer *offer, void *expression, double cells)
{
	ColumnChoice choice = no_columns(offer->match);
	double count = 1;

	choose_columns(&choice, expression, false);
	foreach_ptr(ScanColumn, column, choice.request.columns)
		count *= value_count(outlook_of(offer), column);
	return Min(count, cells);
}

static Cost
evaluation_cost(const Offer *offer, Expr *filter, double times)
{
	QualCost cost;

	cost_qual_eval_node(&cost, (Node *) filter, offer->root);
	return cost.startup + times * cost.per_tuple;
}

/* Once for each combination of values, but a subplan of the reader's own on each row. */
static double
trial_count(const Offer *offer, const Filters *filters, Expr *filter)
{
	double cells = offer->coverage->cells;

	if (list_member_ptr(filters->own, filter) && contain_subplans((Node *) filter))
		return combinations(offer, list_make2(filter, offer->path->parent->reltarget->exprs),
							Max(cells * filters->by_scan, FEWEST_ROWS));
	return combinations(offer, filter,
						cells * (only_column(outlook_of(offer), filter) != NULL
									 ? filters->by_searches
									 : filters->by_codes));
}

/* With a value for nearly each row, this is what makes the table cheaper than the cube. */
static Cost
trial_cost(const Offer *offer, const Filters *filters)
{
	Cost cost = 0;

	foreach_ptr(Expr, filter, filters->tried)
	{
		double trials = trial_count(offer, filters, filter);

		cost += evaluation_cost(offer, filter, trials) +
				(trials > MANY_VALUES ? trials * TRIAL_COST : 0);
	}
	return cost;
}

void
estimate_scan(Offer *offer)
{
	Path *path = offer->path;
	RelOptInfo *relation = path->parent;
	Filters filters = read_filters(offer);

	estimate_rows(offer, relation, filters.share);

	double tested =
		values_decoded(offer, (Node *) filters.tried, offer->coverage->cells * filters.by_searches);
	double returned = values_decoded(offer, (Node *) relation->reltarget->exprs, relation->rows);

	offer->reads_values |= tested + returned > MANY_VALUES;
	offer->stored_cost = stored_cost(offer->coverage, sought_share(outlook_of(offer), filters.all));
	offer->live_cost =
		live_cost(&offer->question, offer->coverage, list_length(relation->reltarget->exprs));
	path->rows = relation->rows;
	path->startup_cost = offer->stored_cost + offer->live_cost + trial_cost(offer, &filters);
	path->total_cost = path->startup_cost + relation->rows * ROW_COST + returned * DECODING_COST;
}
