/*
 * ordered.c
 *	  Aggregates that sort their input, over the scan's rows: percentiles and first values.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "optimizer/optimizer.h"
#include "parser/parse_oper.h"
#include "utils/lsyscache.h"

#include "base/compat.h"
#include "base/table.h"
#include "measure/first.h"
#include "query/expr.h"
#include "rewrite/ordered.h"
#include "rewrite/partial.h"

/* InvalidOid under the SQL of 0.1.0. */
static Oid
weighted_function(const Aggref *aggregate)
{
	if (aggregate->aggdirectargs == NIL)
		return own_function("weighted_mode", (Oid[]){ANYELEMENTOID, INT8OID}, 2, true);

	Oid fraction = type_of(linitial(aggregate->aggdirectargs));

	return own_function("weighted_percentile", (Oid[]){fraction, BOOLOID, ANYELEMENTOID, INT8OID},
						4, true);
}

static void
add_weight(Aggref *aggregate, Expr *weight)
{
	TargetEntry *argument = makeTargetEntry(weight, 2, NULL, false);
	SortGroupClause *order = makeNode(SortGroupClause);

	order->tleSortGroupRef = argument->ressortgroupref =
		linitial_node(TargetEntry, aggregate->args)->ressortgroupref + 1;
	get_sort_group_operators(INT8OID, true, true, false, &order->sortop, &order->eqop, NULL,
							 &order->hashable);
	aggregate->args = lappend(aggregate->args, argument);
	aggregate->aggorder = lappend(aggregate->aggorder, order);
}

Expr *
weighted_percentile(Match *match, const Aggref *aggregate, const AggregateCall *call)
{
	Oid function = weighted_function(aggregate);
	Expr *value =
		OidIsValid(function) ? partial_value(match, SUMMARY_VALUE, InvalidOid, call->input) : NULL;

	if (value == NULL)
		return NULL;

	Aggref *result = copyObjectImpl(aggregate);
	TargetEntry *argument = linitial(result->args);
	bool interpolates = strcmp(get_func_name(aggregate->aggfnoid), "percentile_cont") == 0;

	argument->expr =
		type_of(value) != type_of(argument->expr) ? make_cast(value, FLOAT8OID) : value;
	add_weight(result, partial_value(match, SUMMARY_WEIGHT, InvalidOid, call->input));
	if (result->aggdirectargs != NIL)
		result->aggdirectargs = lappend(result->aggdirectargs, makeBoolConst(interpolates, false));
	result->aggfnoid = function;
	result->aggfilter = NULL;
	result->aggargtypes = NIL;
	foreach_ptr(Expr, direct, result->aggdirectargs)
		result->aggargtypes = lappend_oid(result->aggargtypes, type_of(direct));
	result->aggargtypes =
		list_concat(result->aggargtypes, list_make2_oid(type_of(argument->expr), INT8OID));
	return (Expr *) result;
}

static void
read_field(TargetEntry *argument, Expr *state, int field)
{
	Oid types[] = {type_of(state), INT8OID, ANYELEMENTOID, INTERNALOID};
	Oid type = type_of(argument->expr);
	List *arguments =
		list_make4(copyObjectImpl(state), make_bigint(field), makeNullConst(type, -1, InvalidOid),
				   makeNullConst(INTERNALOID, -1, InvalidOid));

	argument->expr = (Expr *) makeFuncExpr(
		own_function("first_field", types, lengthof(types), false), type, arguments,
		exprCollation((Node *) argument->expr), InvalidOid, COERCE_EXPLICIT_CALL);
}

Expr *
first_rows(Match *match, const Aggref *aggregate, const AggregateCall *call)
{
	Expr *state = partial_sketch(match, &first_measure, call->parameter, call->input);

	if (state == NULL)
		return NULL;

	Aggref *result = copyObjectImpl(aggregate);
	int field = 0;

	read_field(linitial(result->args), state, field);
	foreach_node(SortGroupClause, order, result->aggorder)
		read_field(get_sortgroupclause_tle(order, result->args), state, ++field);
	result->aggfilter = make_null_test(state, IS_NOT_NULL);
	return (Expr *) result;
}
