/*
 * measures.c
 *	  What a cube stores for the aggregates of its definition.
 *
 * An output may be any expression of aggregates, such as a ratio: its parts are stored.
 */
#include "postgres.h"

#include "nodes/nodeFuncs.h"
#include "optimizer/clauses.h"
#include "optimizer/optimizer.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"

#include "base/compat.h"
#include "measure/layout.h"
#include "model/aggregates.h"
#include "model/measures.h"
#include "model/sources.h"
#include "query/expr.h"

static bool
store(Model *model, const MeasureKind *kind, Expr *input, Oid parameter)
{
	return input == NULL ||
		   layout_add(&model->layout, &model->measures, kind, input, parameter) != NULL;
}

static bool
store_aggregate(Model *model, const Aggref *aggregate)
{
	AggregateCall call = aggregate_call(aggregate);

	if (call.family == AGGREGATE_OTHER)
		return false;
	call.input = fold_expression(NULL, call.input);
	if (aggregate->aggdistinct != NIL && call.family != AGGREGATE_EXTREME)
		return store(model, &distinct_measure, call.input, InvalidOid);
	switch (call.family)
	{
		case AGGREGATE_COUNT:
			return store(model, &count_measure, call.input, InvalidOid);
		case AGGREGATE_EXTREME:
			return store(model, &extreme_measure, call.input, call.order);
		case AGGREGATE_FLOAT_VARIANCE:
			return store(model, &moments_measure, call.input, InvalidOid);
		case AGGREGATE_SKETCH:
			return store(model, call.kind, call.input, call.parameter);
		case AGGREGATE_INTERSECTION:
			return store(model, &distinct_measure, call.input, InvalidOid);
		case AGGREGATE_EXACT_VARIANCE:
			return store(model, &sum_measure, call.input, InvalidOid) &&
				   store(model, &sum_measure, square_of(call.input), InvalidOid);
		default:
			return store(model, &sum_measure, call.input, InvalidOid);
	}
}

static bool
store_aggregates(Node *node, Model *model)
{
	if (node == NULL)
		return false;
	if (IsA(node, GroupingFunc))
		refuse_definition("a cube's definition cannot call GROUPING()", "Use it in queries.");
	if (!IsA(node, Aggref))
		return expression_tree_walker(node, store_aggregates, model);
	if (!store_aggregate(model, (Aggref *) node))
		refuse_definition(
			psprintf("aggregate %s() cannot be rolled up from a cube",
					 get_func_name(((Aggref *) node)->aggfnoid)),
			"Use count, count(DISTINCT), sum, avg, min, max, bool_and, bool_or, a "
			"variance, a standard deviation, or a sketch with valid constant arguments.");
	return false;
}

static void
check_count(List *outputs)
{
	int count = 0;

	foreach_ptr(Node, part, pull_var_clause((Node *) outputs, PVC_INCLUDE_AGGREGATES))
		count += IsA(part, Aggref);
	if (count > MAX_MEASURES)
		ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
				errmsg("a cube can have at most %d measures", MAX_MEASURES),
				errhint("Split it into several cubes on the same fact table."));
}

void
read_measures(Model *model, List *outputs)
{
	check_count(outputs);
	model->layout = layout_create();
	foreach_node(TargetEntry, output, outputs)
	{
		if (output->resjunk || !contain_agg_clause((Node *) output->expr))
			continue;
		store_aggregates((Node *) output->expr, model);
		model->aggregates = lappend(model->aggregates, output);
	}
}
