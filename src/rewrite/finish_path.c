/*
 * finish_path.c
 *	  A scan that does its level's grouping too, and perhaps its sorting.
 *
 * The scan's groups are the level's if each key is a dimension whose equal values have one code,
 * and it returns no other.  Each aggregate must be one whose result over one row is that row's
 * value.  HAVING, and all that is computed from the results, stay with the executor.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "catalog/pg_aggregate.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "optimizer/pathnode.h"
#include "optimizer/paths.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"
#include "utils/typcache.h"

#include "base/compat.h"
#include "query/expr.h"
#include "rewrite/column_choice.h"
#include "rewrite/finish_path.h"
#include "rewrite/scan_path.h"
#include "scan/bands.h"
#include "scan/node.h"
#include "scan/ranking.h"

/* The scan sorts so many rows faster than a Sort does, which can also keep just the first. */
#define SORTED_ROWS 10000

#define MAX_BEST_GROUPS 100000

/* The executor hashes many live rows faster than the scan sorts them. */
#define FEW_LIVE_ROWS 10000
#define LIVE_SHARE 0.25

/* Summing a group, as against returning it. */
#define GROUP_COST (2 * cpu_operator_cost)

typedef struct Finishing
{
	const Offer *offer;
	ColumnChoice columns; /* the scan's output, which its plan starts with too */
	List *results;		  /* by column: its key or its aggregate */
	Finish finish;
} Finishing;

static int
position_in(const List *expressions, const void *expression)
{
	int position = list_length(expressions) - 1;

	while (position >= 0 && !equal(list_nth(expressions, position), expression))
		position--;
	return position;
}

static const ScanColumn *
column_at(const Finishing *finishing, int position)
{
	return list_nth(finishing->columns.request.columns, position);
}

/* The clause, about a column; NULL unless its expression is one, in its type's own order. */
static SortGroupClause *
about_column(const Finishing *finishing, const List *columns, SortGroupClause *clause)
{
	Node *expression = get_sortgroupclause_expr(clause, finishing->offer->root->processed_tlist);
	int position = position_in(columns, expression);

	if (position < 0 || !OidIsValid(clause->sortop))
		return NULL;

	const TypeCacheEntry *type =
		lookup_type_cache(exprType(expression), TYPECACHE_LT_OPR | TYPECACHE_GT_OPR);
	SortGroupClause *own = copyObject(clause);

	own->tleSortGroupRef = position + 1;
	return clause->sortop == type->lt_opr || clause->sortop == type->gt_opr ? own : NULL;
}

static int
by_column(const ListCell *a, const ListCell *b)
{
	return clause_position(lfirst(a)) - clause_position(lfirst(b));
}

static bool
add_keys(Finishing *finishing, List *keys)
{
	const Model *model = finishing->offer->cube->model;
	Bitmapset *attributes = NULL;

	foreach_node(SortGroupClause, clause, keys)
	{
		SortGroupClause *key = about_column(finishing, finishing->columns.vars, clause);
		int position = key != NULL ? clause_position(key) : -1;
		const ScanColumn *column = key != NULL ? column_at(finishing, position) : NULL;

		if (column == NULL || column->kind != SCAN_DIMENSION ||
			!model->attributes[column->number].codec.bytes_equal ||
			bms_is_member(column->number, attributes))
			return false;
		attributes = bms_add_member(attributes, column->number);
		finishing->finish.keys = lappend(finishing->finish.keys, key);
		lfirst(list_nth_cell(finishing->results, position)) =
			list_nth(finishing->columns.vars, position);
	}
	list_sort(finishing->finish.keys, by_column);
	return true;
}

/* What adds two partial values, if that is all there is to the aggregate. */
static Oid
combiner_of(const Aggref *aggregate, const ScanColumn *column, Oid type)
{
	if (aggregate->aggfnoid == F_SUM_NUMERIC || aggregate->aggfnoid == F_SUM_INTERVAL)
		return aggregate->aggfnoid == F_SUM_NUMERIC ? F_NUMERIC_ADD : F_INTERVAL_PL;

	HeapTuple row = SearchSysCache1(AGGFNOID, ObjectIdGetDatum(aggregate->aggfnoid));
	const FormData_pg_aggregate *form = (const FormData_pg_aggregate *) GETSTRUCT(row);
	Oid step = form->aggtransfn;

	/* The only one of ours that has a first value adds counts, which are never null, to 0. */
	bool is_plain = !OidIsValid(form->aggfinalfn) && aggregate->aggtranstype == type &&
					(heap_attisnull(row, Anum_pg_aggregate_agginitval, NULL) ||
					 (step == F_INT8PL && column->kind != SCAN_TERMS_SUM));

	ReleaseSysCache(row);
	return is_plain && func_strict(step) ? step : InvalidOid;
}

static bool
add_aggregate(Finishing *finishing, Aggref *aggregate)
{
	if (!IsA(aggregate, Aggref) || list_length(aggregate->args) != 1 ||
		aggregate->aggkind != AGGKIND_NORMAL || aggregate->aggfilter != NULL ||
		aggregate->aggdistinct != NIL || aggregate->aggorder != NIL)
		return false;

	const Expr *argument = linitial_node(TargetEntry, aggregate->args)->expr;
	int position = position_in(finishing->columns.vars, argument);
	const ScanColumn *column = position >= 0 ? column_at(finishing, position) : NULL;

	if (column == NULL || is_key_kind(column->kind) || column->kind == SCAN_MEMBER ||
		list_nth(finishing->results, position) != NULL)
		return false;
	lfirst(list_nth_cell(finishing->results, position)) = aggregate;
	if (column_holds_sets(finishing->offer->cube->model, column))
		return aggregate->aggtype == INT8OID;

	Oid combiner = combiner_of(aggregate, column, type_of(argument));

	lfirst_oid(list_nth_cell(finishing->finish.combiners, position)) = combiner;
	return OidIsValid(combiner) && aggregate->aggcollid == aggregate->inputcollid;
}

/* Every column must become a key or a result, and nothing else may be read. */
static bool
find_results(Finishing *finishing, List *keys, void *computed)
{
	for (int i = 0; i < list_length(finishing->columns.vars); i++)
	{
		finishing->results = lappend(finishing->results, NULL);
		finishing->finish.combiners = lappend_oid(finishing->finish.combiners, InvalidOid);
	}
	if (!add_keys(finishing, keys))
		return false;
	foreach_ptr(Node, read,
				pull_var_clause(computed, PVC_INCLUDE_AGGREGATES | PVC_INCLUDE_WINDOWFUNCS |
											  PVC_INCLUDE_PLACEHOLDERS))
		if (position_in(finishing->results, read) < 0 && !add_aggregate(finishing, (Aggref *) read))
			return false;
	return !list_member_ptr(finishing->results, NULL);
}

/* Of a LIMIT or an OFFSET; negative if it is not known. */
static int64
rows_counted(const Node *clause)
{
	const Const *count = (const Const *) clause;

	if (clause == NULL)
		return 0;
	return IsA(clause, Const) && !count->constisnull &&
				   DatumGetInt64(count->constvalue) <= MAX_BEST_GROUPS
			   ? DatumGetInt64(count->constvalue)
			   : -1;
}

static void
keep_best_groups(Finishing *finishing, const Query *level)
{
	Finish *finish = &finishing->finish;
	SortGroupClause *first = finish->order != NIL ? linitial(finish->order) : NULL;
	int64 limit = rows_counted(level->limitCount);
	int64 offset = rows_counted(level->limitOffset);

	if (first == NULL || limit <= 0 || offset < 0 ||
		!column_has_ranks(finishing->offer->cube->model,
						  column_at(finishing, clause_position(first))))
		return;
	finish->best_by = first;
	finish->best_count = limit + offset;
	finish->keeps_ties =
		list_length(level->sortClause) > 1 || level->limitOption == LIMIT_OPTION_WITH_TIES;
}

/* Takes on as many of the first clauses of ORDER BY as it can. */
static void
find_order(Finishing *finishing, const Query *level)
{
	foreach_node(SortGroupClause, clause, level->sortClause)
	{
		SortGroupClause *own = about_column(finishing, finishing->results, clause);

		if (own == NULL)
			return;
		finishing->finish.order = lappend(finishing->finish.order, own);
	}
}

static Plan *
make_plan(PlannerInfo *root, RelOptInfo *relation, CustomPath *path, List *targets, List *clauses,
		  List *children)
{
	const Finishing *finishing = linitial(path->custom_private);
	CustomScan *plan = linitial_node(CustomScan, children);

	for (int i = 0; i < list_length(finishing->results); i++)
	{
		TargetEntry *column = list_nth(plan->custom_scan_tlist, i);

		if (!equal(column->expr, list_nth(finishing->columns.vars, i)))
			elog(ERROR, "columns of a cube's scan have changed during planning");
		column->expr = copyObjectImpl(list_nth(finishing->results, i));
	}
	Assert(plan->scan.plan.qual == NIL);
	plan->scan.plan.targetlist = targets;
	plan->scan.plan.qual = lsecond(path->custom_private);
	cuboid_scan_finish(plan, &finishing->finish);
	return &plan->scan.plan;
}

static const CustomPathMethods path_methods = {.CustomName = "CuboidScan",
											   .PlanCustomPath = make_plan};

/* Of the stored cells, the share that is read before the first row.  It may give up the order. */
static double
plan_bands(Finishing *finishing, const Query *level)
{
	const Coverage *coverage = finishing->offer->coverage;
	Finish *finish = &finishing->finish;
	int64 rows = finish->best_by != NULL ? finish->best_count : finish->groups;
	Bands bands = coverage->stored != NIL && finish->groups > 1
					  ? bands_create(coverage, &finishing->columns.request, finish)
					  : (Bands){.least_share = 1};

	if (!bands.follow_order &&
		(rows > SORTED_ROWS || list_length(finish->order) < list_length(level->sortClause)))
		finish->order = NIL;
	finish->is_hurried &= level->sortClause == NIL || bands.follow_order;

	/* Removed rows must be settled first, which takes a pass of its own. */
	if (!finish->is_hurried || coverage->change_cost > 0 || coverage->focus->has_removed_cells)
		return 1;
	return Min(bands.least_share + bands.width / Max(bands.limit, 1), 1);
}

static void
set_costs(Path *path, const Finishing *finishing, List *having, double first_share)
{
	const Offer *offer = finishing->offer;
	const Path *scan = offer->path;
	double returned = finishing->finish.best_by != NULL ? path->rows : scan->rows;
	Cost summing = scan->rows * GROUP_COST;
	QualCost test;

	cost_qual_eval(&test, having, offer->root);
	path->startup_cost =
		scan->startup_cost + summing + test.startup + path->pathtarget->cost.startup;
	path->total_cost =
		path->startup_cost + path->rows * path->pathtarget->cost.per_tuple +
		returned * ((scan->total_cost - scan->startup_cost) / scan->rows + test.per_tuple);
	if (first_share < 1)
		path->startup_cost -= (offer->stored_cost + summing) * (1 - first_share);
	else if (finishing->finish.order != NIL)
		path->startup_cost = path->total_cost;
}

static bool
is_mostly_stored(const Coverage *coverage)
{
	return coverage->focus->stale_rows + coverage->split_rows <=
		   Max(FEW_LIVE_ROWS, coverage->stored_rows * LIVE_SHARE);
}

void
finish_path_add(Offer *offer, RelOptInfo *grouped, List *keys, List *having)
{
	PlannerInfo *root = offer->root;
	const Query *level = root->parse;
	const Path *usual = linitial(grouped->pathlist);
	Finishing *finishing = palloc(sizeof(Finishing));

	*finishing = (Finishing){offer, no_columns(offer->match),
							 .finish.groups = (int64) Min(offer->path->rows, PG_UINT32_MAX)};
	choose_columns(&finishing->columns, offer->path->parent->reltarget->exprs, true);
	if (keys == NIL || !is_mostly_stored(offer->coverage) ||
		!find_results(finishing, keys, list_make2(usual->pathtarget->exprs, having)) ||
		!scan_applies_all_conditions(offer))
		return;

	Finish *finish = &finishing->finish;
	CustomPath *path = makeNode(CustomPath);

	if (!level->hasWindowFuncs && (level->distinctClause == NIL || level->distinctClause == keys))
	{
		finish->is_hurried = level->limitCount != NULL || root->tuple_fraction > 0;
		find_order(finishing, level);
	}
	if (having == NIL)
		keep_best_groups(finishing, level);
	path->path.pathtype = T_CustomScan;
	path->path.parent = grouped;
	path->path.pathtarget = usual->pathtarget;
	path->path.rows =
		finish->best_by != NULL ? Min(usual->rows, (double) finish->best_count) : usual->rows;

	double first_share = plan_bands(finishing, level);

	set_costs(&path->path, finishing, having, first_share);
	if (finish->order != NIL)
		path->path.pathkeys =
			list_length(finish->order) == list_length(level->sortClause)
				? root->sort_pathkeys
				: make_pathkeys_for_sortclauses(
					  root, list_copy_head(level->sortClause, list_length(finish->order)),
					  root->processed_tlist);
	path->flags = CUSTOMPATH_SUPPORT_PROJECTION;
	path->custom_paths = list_make1(offer->path);
	path->custom_private = list_make2(finishing, having);
	path->methods = &path_methods;
	grouped->pathlist = list_make1(path);
}
