/*
 * live_query.c
 *	  The queries that read the live parts from the sources.
 *
 * They have the reader's joins and no others, since a lookup that the reader does not use may have
 * gained a duplicate key; but for those that the axis is of, when some segment shows that they have
 * not.  The reader's privileges were checked with the reader's own query, and its policies come
 * with the request.
 */
#include "postgres.h"

#include <math.h>

#include "access/stratnum.h"
#include "catalog/pg_class.h"
#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "rewrite/rewriteManip.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/multirangetypes.h"
#include "access/sysattr.h"

#include "base/compat.h"
#include "model/axis_condition.h"
#include "query/comparison.h"
#include "query/elements.h"
#include "query/expr.h"
#include "query/plan_cache.h"
#include "scan/live_query.h"

/*
 * An index is searched for at most so many ranges of time.  Nearby ones are joined to keep to it.
 */
#define MAX_SEARCHED_RANGES 32

Query *
sources_query(const Model *model, SourceSet sources, SourceSet inner, JoinList *join)
{
	Query *query = select_create();

	*join = (JoinList){0};
	for (int i = 0; i < model->source_count; i++)
	{
		const Source *source = &model->sources[i];

		if ((sources & source_bit(i)) == 0)
		{
			query->rtable = lappend(query->rtable, unused_entry(source->alias));
			continue;
		}

		JoinItem *item = join_item_for(query_add_table(query, source->relid, source->alias));
		List **conditions = i == FACT_SOURCE || (inner & source_bit(i)) ? &join->on : &item->on;

		item->is_left = conditions == &item->on;
		*conditions = list_concat(list_concat(*conditions, source->keys), source->filter);
		join->items = lappend(join->items, item);
	}
	return query;
}

/* The planner orders conditions by cost.  This keeps one behind the others on its own tables. */
static Expr *
behind(List *earlier, Expr *condition)
{
	SourceSet sources = expression_sources((Node *) condition);
	List *guards = NIL;

	foreach_ptr(Node, guard, earlier)
		if ((expression_sources(guard) & ~sources) == 0)
			guards = lappend(guards, guard);
	return guards != NIL ? make_and_then(make_ands_explicit(guards), condition) : condition;
}

/* The reader's own filters on the sources, those that are safe in one list and the rest in another.
 */
static void
add_filters(const Question *question, List **safe, List **unsafe)
{
	foreach_ptr(Expr, filter,
				list_copy_tail(question->filters, question_first_own_filter(question)))
	{
		Expr *bound = question_bind(question, live_filter(question->request, filter));
		List **list = filter_is_safe(filter) ? safe : unsafe;

		if (has_unknowns(bound))
			Assert(question->is_estimate);
		else
			*list = lappend(*list, bound);
	}
}

List *
source_conditions(const Question *question)
{
	List *conditions = question_bind(question, question->request->where);
	List *unsafe = NIL;

	add_filters(question, &conditions, &unsafe);
	return list_concat(conditions, unsafe);
}

/* As for stored cells, a filter that could fail sees only what the safe ones let through. */
static List *
open_conditions(const Question *question)
{
	List *safe = question_bind(question, question->request->where);
	List *unsafe = NIL;
	List *guarded = NIL;

	add_filters(question, &safe, &unsafe);
	foreach_ptr(Expr, condition, unsafe)
		guarded = lappend(guarded, behind(safe, condition));
	return list_concat(safe, guarded);
}

/* Whatever could leak is tried last and in order, on a row that has been through every join. */
static List *
secure_conditions(const Question *question)
{
	const ScanRequest *request = question->request;
	List *first = NIL;
	List *last = NIL;
	List *joined = NIL;

	foreach_ptr(Expr, policy, request->policies)
		first = lappend(
			first, filter_is_safe(policy)
					   ? policy
					   : behind(list_copy_head(request->policies, list_length(first)), policy));
	foreach_ptr(Expr, condition,
				list_concat_copy(request->barriers, question_bind(question, request->where)))
	{
		List **list = filter_is_safe(condition) && !has_unknowns(condition) ? &first : &last;

		*list = lappend(*list, condition);
	}
	add_filters(question, &first, &last);
	if (last == NIL)
		return first;
	for (int source = 0; source < question->cube->model->source_count; source++)
		if (source == FACT_SOURCE || (request->inner & source_bit(source)))
			joined = lappend(joined, source_has_row(source));
	return lappend(first, make_and_then(make_ands_explicit(list_concat(joined, first)),
										make_ands_explicit(last)));
}

static Expr *
any_of(List *conditions)
{
	return list_length(conditions) > 1 ? make_orclause(conditions)
		   : conditions != NIL		   ? linitial(conditions)
									   : NULL;
}

/* Stable functions may be folded, since what follows from them is not kept. */
static List *
axis_conditions(const Axis *axis, List *ranges, List *filters)
{
	PlannerInfo *folder = folder_create(NULL);
	List *known = (List *) estimate_expression_value(folder, (Node *) filters);
	List *conditions = NIL;

	foreach_ptr(Range, range, ranges)
	{
		Expr *condition = axis != NULL ? axis_condition(axis, *range) : NULL;

		if (condition == NULL)
			condition = (Expr *) makeBoolConst(true, false);
		else if (predicate_refuted_by(fold_conditions(folder, list_make1(condition)), known, false))
			continue;
		conditions = lappend(conditions, condition);
	}
	return conditions;
}

static int
compare_gaps(const void *a, const void *b)
{
	return (*(const uint64 *) a < *(const uint64 *) b) -
		   (*(const uint64 *) a > *(const uint64 *) b);
}

static uint64
gap_after(List *ranges, int position)
{
	return (uint64) ((Range *) list_nth(ranges, position + 1))->start -
		   (uint64) ((Range *) list_nth(ranges, position))->end;
}

/* Few ranges that cover the given ones, parted at the widest gaps. */
static List *
searched_ranges(List *ranges)
{
	int gap_count = list_length(ranges) - 1;

	if (gap_count < MAX_SEARCHED_RANGES)
		return ranges;

	uint64 *gaps = palloc(gap_count * sizeof(uint64));
	List *joined = ranges_append(NIL, *(Range *) linitial(ranges));

	for (int i = 0; i < gap_count; i++)
		gaps[i] = gap_after(ranges, i);
	qsort(gaps, gap_count, sizeof(uint64), compare_gaps);
	for (int i = 0; i < gap_count; i++)
		if (gap_after(ranges, i) > gaps[MAX_SEARCHED_RANGES - 1])
			joined = ranges_append(joined, *(Range *) list_nth(ranges, i + 1));
		else
			((Range *) llast(joined))->end = ((Range *) list_nth(ranges, i + 1))->end;
	return joined;
}

static Expr *
multirange_test(const TimeColumn *time, List *ranges)
{
	Oid type = time->type == DATEOID		? DATEMULTIRANGEOID
			   : time->type == TIMESTAMPOID ? TSMULTIRANGEOID
											: TSTZMULTIRANGEOID;
	TypeCacheEntry *range_type = lookup_type_cache(type, TYPECACHE_MULTIRANGE_INFO)->rngtype;
	RangeType **members = palloc(list_length(ranges) * sizeof(RangeType *));
	int count = 0;

	foreach_ptr(Range, range, ranges)
		members[count++] = serialize_range(
			range_type,
			(&(RangeBound){
				.val = time_to_datum(time->type, range->start), .inclusive = true, .lower = true}),
			(&(RangeBound){.val = time_to_datum(time->type, range->end)}));

	Datum all = PointerGetDatum(make_multirange(type, range_type, count, members));

	return make_call(
		F_ELEM_CONTAINED_BY_MULTIRANGE,
		list_make2(time->expression, makeConst(type, -1, InvalidOid, -1, all, false, false)));
}

static Expr *
time_condition(const TimeColumn *time, List *ranges)
{
	List *searched = searched_ranges(ranges);
	List *arms = NIL;

	foreach_ptr(Range, range, searched)
		arms = lappend(arms, make_andclause(list_make2(
								 make_comparison(time->expression, BTGreaterEqualStrategyNumber,
												 make_time_const(time->type, range->start)),
								 make_comparison(time->expression, BTLessStrategyNumber,
												 make_time_const(time->type, range->end)))));
	return searched == ranges
			   ? any_of(arms)
			   : make_andclause(list_make2(any_of(arms), multirange_test(time, ranges)));
}

static Node *
extract_times(Node *node, List **values)
{
	const Const *constant = (const Const *) node;

	if (node == NULL || !IsA(node, Const) ||
		!(type_is_time(constant->consttype) || type_is_multirange(constant->consttype)))
		return expression_tree_mutator(node, extract_times, values);

	Param *parameter = makeNode(Param);

	*values = lappend(*values, node);
	*parameter = (Param){parameter->xpr,	  PARAM_EXTERN,			 list_length(*values),
						 constant->consttype, constant->consttypmod, .location = -1};
	return (Node *) parameter;
}

/* Partitions are pruned, and so spared their locks, only by constants. */
static bool
reads_partitions(const LiveQuery *query)
{
	for (int i = 0; i < query->cube->model->source_count; i++)
		if ((query->sources & source_bit(i)) &&
			get_rel_relkind(query->cube->model->sources[i].relid) == RELKIND_PARTITIONED_TABLE)
			return true;
	return false;
}

/* The ends of a range of time move from one query to the next, and the plan for them does not. */
static void
take_parameters(LiveQuery *query, double rows)
{
	List *values = NIL;

	if (reads_partitions(query))
		return;
	query->where = (List *) extract_times((Node *) query->where, &values);
	query->size_class = (int) (log2(Max(rows, 64)) / 2);
	query->parameters = makeParamList(list_length(values));
	for (int i = 0; i < list_length(values); i++)
	{
		const Const *value = list_nth(values, i);

		query->parameters->params[i] =
			(ParamExternData){value->constvalue, value->constisnull, 0, value->consttype};
	}
}

static LiveQuery *
query_under(const Question *question, List *where)
{
	const Model *model = question->cube->model;
	LiveQuery *query = palloc(sizeof(LiveQuery));

	*query = (LiveQuery){
		question->cube,
		question->request->sources | model_closure(model, expression_sources((Node *) where)),
		question->request->inner, question_bind(question, question->request->on), .where = where};
	return query;
}

List *
live_queries(const Question *question, const Coverage *coverage)
{
	List *common = coverage->live == NIL		   ? NIL
				   : question->request->hides_rows ? secure_conditions(question)
												   : open_conditions(question);
	List *queries = NIL;

	foreach_ptr(LivePart, part, coverage->live)
	{
		List *on_axis = part->time == NULL ? axis_conditions(question->cube->model->options.axis,
															 part->ranges, common)
										   : NIL;
		Expr *own = part->time != NULL ? time_condition(part->time, part->ranges) : any_of(on_axis);

		if (own == NULL)
			continue;

		LiveQuery *query = query_under(question, lcons(own, list_copy(common)));

		query->range_count = list_length(on_axis);
		if (part->time != NULL)
			take_parameters(query, part->rows);
		queries = lappend(queries, query);
		common = lappend(common, make_boolean_test(own, IS_NOT_TRUE));
	}
	return queries;
}

void
live_query_exclude(LiveQuery *query, Oid partition)
{
	Var *table = makeVar(FACT_SOURCE + 1, TableOidAttributeNumber, OIDOID, -1, InvalidOid, 0);
	Const *other =
		makeConst(OIDOID, -1, InvalidOid, sizeof(Oid), ObjectIdGetDatum(partition), false, true);

	query->where = lcons(make_call(F_OIDNE, list_make2(table, other)), list_copy(query->where));
}

typedef struct Order
{
	const LiveQuery *live;
	List *outputs;
} Order;

static PlannedStmt *
make_plan(void *argument)
{
	const LiveQuery *live = ((Order *) argument)->live;
	JoinList join;
	Query *query = sources_query(live->cube->model, live->sources, live->inner, &join);

	foreach_ptr(JoinItem, item, join.items)
		item->on = list_concat(item->on, list_nth(live->on, join_item_relation(item) - 1));
	join.where = live->where;
	foreach_ptr(Expr, output, ((Order *) argument)->outputs)
		query->targetList =
			lappend(query->targetList,
					makeTargetEntry(output, (AttrNumber) (list_length(query->targetList) + 1), NULL,
									false));
	elements_join(query, &join, live->cube->model->elements);
	join_list_install(&join, query);
	query->hasSubLinks = checkExprHasSubLink((Node *) query->jointree);

	/* Through the hooks, since another library's path hook may rely on its planner hook. */
	PlannedStmt *plan = planner(copyObject(query), NULL, 0, live->parameters);

	forget_permissions(plan);
	return plan;
}

static List *
plan_key(const LiveQuery *query, List *outputs)
{
	return list_make5(
		list_make2(make_bigint(query->cube->id), make_bigint((int64) query->cube->store->identity)),
		list_make3_int((int) query->sources, (int) query->inner, query->size_class), query->where,
		query->on, outputs);
}

PlannedStmt *
live_query_plan(const LiveQuery *query, List *outputs)
{
	return plan_cache_get(plan_key(query, outputs), make_plan, &(Order){query, outputs});
}

Cost
live_query_cost(const LiveQuery *query, double *rows)
{
	const Plan *plan =
		plan_cache_peek(plan_key(query, NIL), make_plan, &(Order){query, NIL})->planTree;

	*rows = plan->plan_rows;
	return plan->total_cost;
}
