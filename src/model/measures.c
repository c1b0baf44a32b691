/*
 * measures.c
 *	  What a cube stores for the aggregates of its definition.
 *
 * An output may be any expression of aggregates, such as a ratio: its parts are stored.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/clauses.h"
#include "optimizer/optimizer.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"

#include "base/compat.h"
#include "base/version.h"
#include "measure/comoments.h"
#include "measure/first.h"
#include "measure/layout.h"
#include "measure/tally.h"
#include "model/aggregates.h"
#include "model/measures.h"
#include "query/expr.h"
#include "sketch/hll.h"
#include "sketch/top_n.h"

static bool
store(Model *model, const MeasureKind *kind, Expr *input, Oid parameter)
{
	return input == NULL ||
		   layout_add(&model->layout, &model->measures, kind, input, parameter) != NULL;
}

/* The SQL of 0.1.0 lacks the functions that roll these up. */
static bool
store_newer(Model *model, const MeasureKind *kind, Expr *input, Oid parameter)
{
	require_current_sql("a percentile, a covariance or a first value");
	return store(model, kind, input, parameter);
}

static bool
store_aggregate(Model *model, const Aggref *aggregate, AggregateCall call)
{
	if (call.family == AGGREGATE_OTHER)
		return false;
	call.input = fold_expression(NULL, call.input);

	/* It may tell a NULL that passes its FILTER from a row that does not. */
	if (call.family == AGGREGATE_DISTINCT &&
		!store(model, &count_measure, fold_expression(NULL, filtered_rows(aggregate)), InvalidOid))
		return false;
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
		case AGGREGATE_COVARIANCE:
			if (!OidIsValid(call.finish))
				return store(model, &count_measure, call.input, InvalidOid);
			return model_measure(model, &comoments_measure, fold_expression(NULL, call.exchanged),
								 InvalidOid) != NULL ||
				   store_newer(model, &comoments_measure, call.input, InvalidOid);
		case AGGREGATE_PERCENTILE:
			return store_newer(model, &tally_measure, call.input, InvalidOid);
		case AGGREGATE_FIRST:
			return store_newer(model, &first_measure, call.input, call.parameter);
		default:
			return store(model, &sum_measure, call.input, InvalidOid);
	}
}

/* A dictionary holds one column, and no rows without a named type. */
static bool
is_distinct_record(const Aggref *aggregate)
{
	if (aggregate->aggdistinct == NIL)
		return false;

	AggregateCall call = stored_aggregate_call(aggregate);

	if (call.family == AGGREGATE_OTHER)
		return own_aggregate_name(aggregate->aggfnoid) == NULL;
	return call.family != AGGREGATE_EXTREME && get_typtype(type_of(call.input)) == TYPTYPE_PSEUDO;
}

static bool
is_known_but_for_order(const Aggref *aggregate)
{
	Aggref plain = *aggregate;

	plain.aggorder = NIL;
	plain.args = NIL;
	foreach_node(TargetEntry, argument, aggregate->args)
		if (!argument->resjunk)
			plain.args = lappend(plain.args, argument);
	return stored_aggregate_call(&plain).family != AGGREGATE_OTHER;
}

const char *
unstorable_hint(const Aggref *aggregate)
{
	if (is_distinct_record(aggregate))
		return "No cube can store distinct rows. Make their columns dimensions, or use "
			   "cuboid_approx_count_distinct().";
	if (stored_aggregate_call(aggregate).family != AGGREGATE_OTHER)
		return NULL;
	if (relations_read(aggregate->aggdirectargs) != NULL)
		return "Leave columns out of the arguments before WITHIN GROUP.";
	if (aggregate->aggfnoid == F_ARRAY_AGG_ANYNONARRAY && aggregate->aggorder != NIL)
		return psprintf(
			"A cube can store only the first element. Write (array_agg(x ORDER BY y))[1] "
			"in the definition, with up to %d keys and no USING.",
			MAX_FIRST_KEYS);
	if (is_known_but_for_order(aggregate))
		return "Leave out the ORDER BY inside the aggregate.";
	if (own_aggregate_name(aggregate->aggfnoid) == NULL)
		return NULL;
	if (aggregate->aggdistinct != NIL)
		return "No cube can store a sketch with DISTINCT. Leave that out, or make its columns "
			   "dimensions.";
	return psprintf(
		"Give the size of the sketch as a constant: from %d to %d bits, or up to %d keys.",
		HLL_MIN_BITS, HLL_MAX_BITS, TOP_N_MAX);
}

static void
refuse_aggregate(const Aggref *aggregate, AggregateFamily family)
{
	const char *hint = family != AGGREGATE_FIRST ? unstorable_hint(aggregate) : NULL;

	if (hint == NULL && family != AGGREGATE_OTHER)
		hint =
			"A cube cannot store it for this type. Cast its arguments to other types, and do not "
			"nest rows.";
	if (hint == NULL)
		hint = "Use count, sum, avg, min, max, bool_and, bool_or, a variance, a covariance, a "
			   "percentile, a sketch, or any aggregate with DISTINCT.";
	refuse_definition(psprintf("aggregate %s() cannot be rolled up from a cube",
							   get_func_name(aggregate->aggfnoid)),
					  hint);
}

static bool
store_aggregates(Node *node, Model *model)
{
	if (node == NULL)
		return false;
	if (IsA(node, GroupingFunc))
		refuse_definition("a cube's definition cannot call GROUPING()", "Use it in queries.");

	const Aggref *aggregate = IsA(node, Aggref) ? (Aggref *) node : first_element_of(node);

	if (aggregate == NULL)
		return expression_tree_walker(node, store_aggregates, model);

	AggregateCall call =
		IsA(node, Aggref) ? stored_aggregate_call(aggregate) : first_call(aggregate);

	if (is_distinct_record(aggregate) || !store_aggregate(model, aggregate, call))
		refuse_aggregate(aggregate, call.family);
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
