/*
 * live_query.c
 *	  The query that reads, from the sources, the rows which no usable segment has.
 *
 * It has the reader's joins and no others: a lookup that the reader does not use may have gained a
 * duplicate key.  The reader's privileges and policies were checked with the reader's own query.
 */
#include "postgres.h"

#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"

#include "base/compat.h"
#include "model/axis_condition.h"
#include "query/expr.h"
#include "scan/live_query.h"

/* Keeps the place of a source that is not read. */
static RangeTblEntry *
unused_entry(const Source *source)
{
	RangeTblEntry *entry = makeNode(RangeTblEntry);

	entry->rtekind = RTE_RESULT;
	entry->eref = makeAlias(source->alias, NIL);
	return entry;
}

Query *
sources_query(const Model *model, SourceSet sources, SourceSet inner, JoinList *join)
{
	Query *query = makeNode(Query);

	query->commandType = CMD_SELECT;
	query->canSetTag = true;
	*join = (JoinList){0};
	for (int i = 0; i < model->source_count; i++)
	{
		const Source *source = &model->sources[i];

		if ((sources & source_bit(i)) == 0)
		{
			query->rtable = lappend(query->rtable, unused_entry(source));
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

static Node *
expand_columns(Node *node, void *request)
{
	if (node == NULL || !IsA(node, Var))
		return expression_tree_mutator(node, expand_columns, request);

	ScanColumn *column = list_nth(((ScanRequest *) request)->columns, ((Var *) node)->varattno - 1);

	return (Node *) column->live;
}

Expr *
live_filter(const ScanRequest *request, const Expr *filter)
{
	return (Expr *) expand_columns((Node *) unconstify(Expr *, filter),
								   unconstify(ScanRequest *, request));
}

/* Stable functions may be folded, since what follows from them is not kept. */
static List *
range_conditions(const Model *model, const Coverage *coverage, List *filters,
				 ParamListInfo parameters, int *range_count)
{
	PlannerInfo *folder = folder_create(parameters);
	List *known = (List *) estimate_expression_value(folder, (Node *) filters);
	List *conditions = NIL;

	*range_count = 0;
	for (int i = 0; i < coverage->live_count; i++)
	{
		Expr *condition = model->options.axis != NULL
							  ? axis_condition(model->options.axis, coverage->live[i])
							  : NULL;

		if (condition == NULL)
			condition = (Expr *) makeBoolConst(true, false);
		else if (predicate_refuted_by(fold_conditions(folder, list_make1(condition)), known, false))
			continue;
		conditions = lappend(conditions, condition);
		++*range_count;
	}
	return conditions;
}

PlannedStmt *
live_plan(const Model *model, const ScanRequest *request, const Coverage *coverage, List *filters,
		  List *outputs, ParamListInfo parameters, int *range_count)
{
	List *where = list_concat_copy(request->where, filters);
	List *ranges = range_conditions(model, coverage, where, parameters, range_count);
	JoinList join;

	if (ranges == NIL)
		return NULL;

	Query *query = sources_query(model, request->sources, request->inner, &join);

	foreach_ptr(JoinItem, item, join.items)
		item->on = list_concat(item->on, list_nth(request->on, join_item_relation(item) - 1));
	join.where = lcons(list_length(ranges) == 1 ? linitial(ranges) : make_orclause(ranges), where);
	foreach_ptr(Expr, output, outputs)
		query->targetList =
			lappend(query->targetList,
					makeTargetEntry(output, (AttrNumber) (list_length(query->targetList) + 1), NULL,
									false));
	join_list_install(&join, query);

	/* Through the hooks, since another library's path hook may rely on its planner hook. */
	PlannedStmt *plan = planner(query, NULL, 0, parameters);

	forget_permissions(plan);
	return plan;
}
