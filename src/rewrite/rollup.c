/*
 * rollup.c
 *	  An aggregate over source rows, as aggregates over the scan's rows.
 *
 * An average or a variance is finished by the very arithmetic that PostgreSQL finishes it by, which
 * is what makes the digits agree.
 */
#include "postgres.h"

#include "access/transam.h"
#include "catalog/pg_aggregate.h"
#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "optimizer/clauses.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"

#include "base/compat.h"
#include "base/table.h"
#include "measure/comoments.h"
#include "model/aggregates.h"
#include "query/expr.h"
#include "rewrite/columns.h"
#include "rewrite/ordered.h"
#include "rewrite/partial.h"
#include "rewrite/rollup.h"

static Oid
function_for(const char *name, const List *arguments)
{
	Oid *types = palloc(list_length(arguments) * sizeof(Oid));
	int count = 0;

	foreach_ptr(Expr, argument, arguments)
		types[count++] = type_of(argument);

	return own_function(name, types, count, false);
}

static Expr *
own_aggregate_of_two(const char *name, Expr *first, Expr *second)
{
	Aggref *aggregate =
		(Aggref *) make_aggregate(function_for(name, list_make2(first, second)), first);

	aggregate->args = lappend(aggregate->args, makeTargetEntry(second, 2, NULL, false));
	aggregate->aggargtypes = lappend_oid(aggregate->aggargtypes, type_of(second));
	return (Expr *) aggregate;
}

static Expr *
own_aggregate(const char *name, Expr *argument)
{
	return argument != NULL ? make_aggregate(function_for(name, list_make1(argument)), argument)
							: NULL;
}

/* With no input, of all rows. */
static Expr *
partial_count(Match *match, Expr *input)
{
	return input != NULL ? partial_value(match, SUMMARY_COUNT, InvalidOid, input)
						 : partial_rows(match);
}

static Expr *
total_count(Match *match, Expr *input)
{
	return own_aggregate("add_counts", partial_count(match, input));
}

static Expr *
total_sum(Match *match, Summary summary, Expr *input)
{
	Expr *sums = partial_value(match, summary, InvalidOid, input);

	switch (sums != NULL ? getBaseType(type_of(sums)) : InvalidOid)
	{
		case INT8OID:
			return own_aggregate("add_sums", sums);
		case NUMERICOID:
			return make_aggregate(F_SUM_NUMERIC, sums);
		case FLOAT8OID:
			return make_aggregate(F_SUM_FLOAT8, sums);
		case INTERVALOID:
			return make_aggregate(F_SUM_INTERVAL, sums);
		case MONEYOID:
			return make_aggregate(F_SUM_MONEY, sums);
		default:
			return NULL;
	}
}

static Expr *
average(Match *match, Oid type, Expr *input)
{
	Expr *sum = total_sum(match, SUMMARY_SUM, input);
	Expr *count = total_count(match, input);
	Oid divide = type == NUMERICOID	 ? F_NUMERIC_DIV
				 : type == FLOAT8OID ? F_FLOAT8DIV
									 : F_INTERVAL_DIV;

	if (sum == NULL || count == NULL)
		return NULL;

	/* Unlike a sum of floats, their average starts from 0, and so is never -0. */
	if (type == FLOAT8OID)
		sum = make_call(F_FLOAT8PL, list_make2(sum, make_cast(make_bigint(0), FLOAT8OID)));
	return make_call(divide, list_make2(make_cast(sum, type),
										make_cast(count, type == NUMERICOID ? type : FLOAT8OID)));
}

static Expr *
exact_variance(Match *match, const AggregateCall *call)
{
	Expr *count = total_count(match, call->input);
	Expr *sum = total_sum(match, SUMMARY_SUM, call->input);
	Expr *squares = total_sum(match, SUMMARY_SQUARES, call->input);

	if (count == NULL || sum == NULL || squares == NULL)
		return NULL;

	List *arguments =
		list_make5(count, make_cast(sum, NUMERICOID), squares,
				   makeBoolConst(call->is_sample, false), makeBoolConst(call->is_root, false));

	return make_call(function_for("variance", arguments), arguments);
}

static Expr *
float_variance(Match *match, const AggregateCall *call)
{
	Expr *moments = own_aggregate("add_moments",
								  partial_value(match, SUMMARY_MOMENTS, InvalidOid, call->input));

	return moments != NULL ? make_call(call->finish, list_make1(moments)) : NULL;
}

static Expr *
covariance_of(Match *match, const AggregateCall *call, Expr *pair, bool is_exchanged)
{
	if (!OidIsValid(call->finish))
		return total_count(match, pair);

	Expr *states = partial_sketch(match, &comoments_measure, InvalidOid, pair);

	if (states == NULL)
		return NULL;
	return make_call(call->finish,
					 list_make1(own_aggregate_of_two("add_comoments", states,
													 (Expr *) makeBoolConst(is_exchanged, false))));
}

static Expr *
covariance(Match *match, const AggregateCall *call)
{
	Expr *result = covariance_of(match, call, call->input, false);

	return result != NULL
			   ? result
			   : covariance_of(match, call, prepare_expression(match, call->exchanged), true);
}

/* The aggregate itself, over a value that already allows for its FILTER. */
static Expr *
over_value(const Aggref *aggregate, Expr *value)
{
	Aggref *copy = copyObjectImpl(aggregate);

	linitial_node(TargetEntry, copy->args)->expr = value;
	copy->aggfilter = NULL;
	return value != NULL ? (Expr *) copy : NULL;
}

/* The aggregate itself, for one that repeated rows do not change, if it reads only dimensions. */
static Expr *
over_dimensions(Match *match, const Aggref *aggregate)
{
	Aggref *copy = copyObjectImpl(aggregate);

	foreach_node(TargetEntry, argument, copy->args)
		if ((argument->expr = over_scan(match, prepare_expression(match, argument->expr))) == NULL)
			return NULL;
	if (copy->aggfilter != NULL &&
		(copy->aggfilter = over_scan(match, prepare_expression(match, copy->aggfilter))) == NULL)
		return NULL;
	return (Expr *) copy;
}

/* The aggregate itself, over members, and over a NULL from the rows that really have one. */
static Expr *
over_members(Match *match, const Aggref *aggregate, const AggregateCall *call)
{
	Expr *member = partial_value(match, SUMMARY_MEMBER, InvalidOid, call->input);
	Expr *count = member != NULL ? partial_count(match, call->input) : NULL;
	Expr *rows = count != NULL
					 ? partial_count(match, prepare_expression(match, filtered_rows(aggregate)))
					 : NULL;

	if (rows == NULL)
		return NULL;

	Aggref *copy = copyObjectImpl(aggregate);

	list_nth_node(TargetEntry, copy->args, call->position)->expr = member;
	copy->aggfilter = make_orclause(list_make2(make_null_test(copyObjectImpl(member), IS_NOT_NULL),
											   make_call(F_INT8GT, list_make2(rows, count))));
	return (Expr *) copy;
}

static Expr *
distinct_aggregate(Match *match, const Aggref *aggregate, const AggregateCall *call)
{
	Expr *result = call->family == AGGREGATE_COUNT
					   ? own_aggregate("count_members",
									   partial_value(match, SUMMARY_SET, InvalidOid, call->input))
					   : NULL;

	if (result == NULL)
		result = over_dimensions(match, aggregate);

	if (result == NULL && call->family == AGGREGATE_DISTINCT)
		return over_members(match, aggregate, call);

	/* Those that we know skip nulls, which the rows without a member give them. */
	if (result == NULL && call->family != AGGREGATE_OTHER)
		result =
			over_value(aggregate, partial_value(match, SUMMARY_MEMBER, InvalidOid, call->input));
	return result;
}

/* A sketch's last argument, such as a percentile's fraction, goes on to its rollup. */
static Expr *
stored_sketch(Match *match, const Aggref *aggregate, const AggregateCall *call)
{
	Expr *states = partial_sketch(match, call->kind, call->parameter, call->input);
	const char *name =
		psprintf("%s%s", call->kind->rollup, exports_sketch(aggregate) ? "_export" : "");

	if (states == NULL || !call->kind->rollup_takes_last)
		return own_aggregate(name, states);

	Expr *last =
		over_scan(match, prepare_expression(match, llast_node(TargetEntry, aggregate->args)->expr));

	if (last == NULL || (aggregate->aggfilter != NULL && contain_leaked_vars((Node *) last)))
		return NULL;
	return own_aggregate_of_two(name, states, last);
}

static Expr *
sketch(Match *match, const Aggref *aggregate, const AggregateCall *call)
{
	Expr *result = stored_sketch(match, aggregate, call);

	if (result != NULL || !call->kind->ignores_repeats)
		return result;
	return over_value(aggregate, partial_value(match, SUMMARY_MEMBER, InvalidOid, call->input));
}

/* The aggregate itself, over the members of a distinct count and the dimensions of their rows. */
static Expr *
intersection(Match *match, const Aggref *aggregate, const AggregateCall *call)
{
	Aggref *result = (Aggref *) over_value(
		aggregate, partial_value(match, SUMMARY_MEMBER, InvalidOid, call->input));

	if (result == NULL)
		return NULL;
	foreach_node(TargetEntry, argument, list_copy_tail(result->args, 1))
	{
		argument->expr = over_scan(match, prepare_expression(match, argument->expr));

		/* Now that the FILTER is part of the id, it no longer keeps the tag from failing. */
		if (argument->expr == NULL ||
			(aggregate->aggfilter != NULL && contain_leaked_vars((Node *) argument->expr)))
			return NULL;
	}
	return (Expr *) result;
}

static bool
ignores_repeats(const Aggref *aggregate)
{
	const char *name = get_func_name(aggregate->aggfnoid);

	return aggregate->aggfnoid < FirstGenbkiObjectId &&
		   (strcmp(name, "bit_and") == 0 || strcmp(name, "bit_or") == 0);
}

static Expr *
by_family(Match *match, const Aggref *aggregate, const AggregateCall *call)
{
	Expr *result;

	if (match->request.by_members)
		return aggregate->aggdistinct != NIL || call->family == AGGREGATE_EXTREME ||
					   call->family == AGGREGATE_FIRST || ignores_repeats(aggregate)
				   ? over_dimensions(match, aggregate)
				   : NULL;
	if (aggregate->aggdistinct != NIL && call->family != AGGREGATE_EXTREME)
		return distinct_aggregate(match, aggregate, call);
	switch (call->family)
	{
		case AGGREGATE_COUNT:
			return total_count(match, call->input);
		case AGGREGATE_SUM:
			result = total_sum(match, SUMMARY_SUM, call->input);
			return result != NULL ? make_cast(result, aggregate->aggtype) : NULL;
		case AGGREGATE_AVERAGE:
			return average(match, aggregate->aggtype, call->input);
		case AGGREGATE_EXTREME:
			result = partial_value(match, SUMMARY_EXTREME, call->order, call->input);
			return over_value(aggregate, result != NULL ? result
														: partial_value(match, SUMMARY_MEMBER,
																		InvalidOid, call->input));
		case AGGREGATE_EXACT_VARIANCE:
			return exact_variance(match, call);
		case AGGREGATE_FLOAT_VARIANCE:
			return float_variance(match, call);
		case AGGREGATE_SKETCH:
			return sketch(match, aggregate, call);
		case AGGREGATE_INTERSECTION:
			return intersection(match, aggregate, call);
		case AGGREGATE_COVARIANCE:
			return covariance(match, call);
		case AGGREGATE_PERCENTILE:
			return weighted_percentile(match, aggregate, call);
		case AGGREGATE_FIRST:
			result = first_rows(match, aggregate, call);
			return result != NULL ? result : over_dimensions(match, aggregate);
		default:
			return ignores_repeats(aggregate) ? over_dimensions(match, aggregate) : NULL;
	}
}

static Expr *
roll_up_call(Match *match, const Aggref *aggregate, AggregateCall call)
{
	call.input = prepare_expression(match, call.input);

	Expr *result = by_family(match, aggregate, &call);

	Assert(result == NULL || type_of(result) == aggregate->aggtype);

	/* If only its FILTER is in the way, a missing dimension is the better explanation. */
	if (result == NULL &&
		(aggregate->aggfilter == NULL ||
		 over_scan(match, prepare_expression(match, aggregate->aggfilter)) != NULL))
		decline(match, MISS_AGGREGATE, aggregate);
	return result;
}

bool
is_rolled_up(const Node *node)
{
	return IsA(node, Aggref) ? ((const Aggref *) node)->agglevelsup == 0
							 : first_element_of(node) != NULL;
}

Expr *
roll_up(Match *match, const Node *node)
{
	const Aggref *aggregate = IsA(node, Aggref) ? (const Aggref *) node : first_element_of(node);

	/* The view of a cube's cells names its cuboid, and shows what is stored. */
	if (IsA(node, Aggref))
		return roll_up_call(match, aggregate,
							match->request.cuboid >= 0 ? stored_aggregate_call(aggregate)
													   : aggregate_call(aggregate));

	SubscriptingRef *element = copyObjectImpl(node);

	element->refexpr = roll_up_call(match, aggregate, first_call(aggregate));
	return element->refexpr != NULL ? (Expr *) element : NULL;
}
