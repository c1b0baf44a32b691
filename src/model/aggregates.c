/*
 * aggregates.c
 *	  The aggregates that cubes understand.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/transam.h"
#include "catalog/dependency.h"
#include "catalog/namespace.h"
#include "catalog/pg_aggregate.h"
#include "catalog/pg_proc.h"
#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "optimizer/optimizer.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"
#include "utils/typcache.h"

#include "base/compat.h"
#include "base/table.h"
#include "measure/first.h"
#include "measure/sketches.h"
#include "model/aggregates.h"
#include "query/expr.h"

static const struct
{
	const char *name;
	AggregateFamily family;
	bool is_sample;
	bool is_root;
} built_in[] = {
	{"count", AGGREGATE_COUNT, false, false},
	{"sum", AGGREGATE_SUM, false, false},
	{"avg", AGGREGATE_AVERAGE, false, false},
	{"variance", AGGREGATE_EXACT_VARIANCE, true, false},
	{"var_samp", AGGREGATE_EXACT_VARIANCE, true, false},
	{"var_pop", AGGREGATE_EXACT_VARIANCE, false, false},
	{"stddev", AGGREGATE_EXACT_VARIANCE, true, true},
	{"stddev_samp", AGGREGATE_EXACT_VARIANCE, true, true},
	{"stddev_pop", AGGREGATE_EXACT_VARIANCE, false, true},
	{"percentile_cont", AGGREGATE_PERCENTILE, false, false},
	{"percentile_disc", AGGREGATE_PERCENTILE, false, false},
	{"mode", AGGREGATE_PERCENTILE, false, false},
};

static void
classify(const Aggref *call, AggregateCall *result)
{
	HeapTuple row = SearchSysCache1(AGGFNOID, ObjectIdGetDatum(call->aggfnoid));

	if (row == NULL)
		elog(ERROR, "cache lookup failed for aggregate %u", call->aggfnoid);
	result->order = ((Form_pg_aggregate) GETSTRUCT(row))->aggsortop;
	result->finish = ((Form_pg_aggregate) GETSTRUCT(row))->aggfinalfn;

	Oid transition = ((Form_pg_aggregate) GETSTRUCT(row))->aggtransfn;

	ReleaseSysCache(row);

	if (OidIsValid(result->order) && call->aggkind == AGGKIND_NORMAL)
		result->family = AGGREGATE_EXTREME;
	if (call->aggfnoid >= FirstGenbkiObjectId)
		return;
	if (transition == F_FLOAT8_REGR_ACCUM || call->aggfnoid == F_REGR_COUNT)
		result->family = AGGREGATE_COVARIANCE;

	const char *name = get_func_name(call->aggfnoid);

	for (size_t i = 0; i < lengthof(built_in); i++)
	{
		if (strcmp(name, built_in[i].name) != 0)
			continue;
		result->family = built_in[i].family;
		result->is_sample = built_in[i].is_sample;
		result->is_root = built_in[i].is_root;
	}
	if (result->family == AGGREGATE_EXACT_VARIANCE && call->aggtype == FLOAT8OID)
		result->family = AGGREGATE_FLOAT_VARIANCE;
}

/* By their transition functions. */
static const char *const own_aggregates[][2] = {{"hll_add", "cuboid_approx_count_distinct"},
												{"tdigest_add", "cuboid_approx_percentile"},
												{"top_n_add", "cuboid_top_n"},
												{"intersect_add", "cuboid_intersect_count"}};

const char *
own_aggregate_name(Oid aggregate)
{
	Oid transition =
		GetSysCacheOid1(AGGFNOID, Anum_pg_aggregate_aggtransfn, ObjectIdGetDatum(aggregate));

	if (aggregate < FirstNormalObjectId ||
		get_func_namespace(transition) != get_namespace_oid(CATALOG_SCHEMA, true))
		return NULL;
	for (size_t i = 0; i < lengthof(own_aggregates); i++)
		if (strcmp(get_func_name(transition), own_aggregates[i][0]) == 0)
			return own_aggregates[i][1];
	return NULL;
}

bool
exports_sketch(const Aggref *call)
{
	return call->aggtype >= FirstNormalObjectId;
}

static AggregateCall
own_call(const Aggref *call, const char *name)
{
	AggregateCall result = {AGGREGATE_SKETCH, .kind = sketch_kind(name)};
	List *arguments = NIL;

	foreach_node(TargetEntry, argument, call->args)
		arguments = lappend(arguments, fold_expression(NULL, argument->expr));
	if (strcmp(name, "cuboid_intersect_count") == 0)
		result = (AggregateCall){AGGREGATE_INTERSECTION, .input = linitial(arguments)};
	else if (result.kind != NULL)
		result.input = result.kind->read_call(arguments, &result.parameter);
	if (result.input == NULL || call->aggdistinct != NIL || call->aggorder != NIL)
		return (AggregateCall){AGGREGATE_OTHER};
	result.input = make_if(call->aggfilter, result.input, NULL);
	return result;
}

static Expr *
argument_at(const Aggref *call, int position)
{
	return list_nth_node(TargetEntry, call->args, position)->expr;
}

Expr *
filtered_rows(const Aggref *call)
{
	return call->aggfilter != NULL
			   ? make_if(call->aggfilter, (Expr *) makeBoolConst(true, false), NULL)
			   : NULL;
}

static Expr *
pair_of(const Aggref *call, int first)
{
	List *pair = list_make2(argument_at(call, first), argument_at(call, 1 - first));

	return make_if(call->aggfilter, make_call(F_POINT_FLOAT8_FLOAT8, pair), NULL);
}

/* So percentile_cont() and percentile_disc() of a column store the same. */
static Expr *
below_float_cast(Expr *value)
{
	Oid function = IsA(value, FuncExpr) ? ((FuncExpr *) value)->funcid : InvalidOid;

	return function == F_FLOAT8_INT2 || function == F_FLOAT8_INT4 || function == F_FLOAT8_INT8 ||
				   function == F_FLOAT8_FLOAT4 || function == F_FLOAT8_NUMERIC
			   ? linitial(((FuncExpr *) value)->args)
			   : value;
}

static AggregateCall
distinct_call(const Aggref *call)
{
	AggregateCall result = {.family = AGGREGATE_DISTINCT};
	int varying = 0;

	for (int i = 0; i < list_length(call->args); i++)
	{
		if (relations_read(argument_at(call, i)) == NULL)
			continue;
		result.position = i;
		varying++;
	}
	result.input = make_if(call->aggfilter, argument_at(call, result.position), NULL);
	return varying <= 1 ? result : (AggregateCall){AGGREGATE_OTHER};
}

AggregateCall
stored_aggregate_call(const Aggref *call)
{
	AggregateCall result = {AGGREGATE_OTHER};
	const char *own_name = own_aggregate_name(call->aggfnoid);

	if (own_name != NULL)
		return own_call(call, own_name);
	classify(call, &result);

	bool takes_pairs = result.family == AGGREGATE_COVARIANCE;

	if (call->aggdistinct != NIL && (result.family == AGGREGATE_OTHER || takes_pairs))
		return distinct_call(call);
	if (list_length(call->args) > (takes_pairs ? 2 : 1) ||
		relations_read(call->aggdirectargs) != NULL)
		return (AggregateCall){AGGREGATE_OTHER};
	if (takes_pairs)
	{
		result.input = pair_of(call, 0);
		result.exchanged = pair_of(call, 1);
	}
	else if (result.family == AGGREGATE_PERCENTILE)
		result.input = make_if(call->aggfilter, below_float_cast(argument_at(call, 0)), NULL);
	else
		result.input = call->args != NIL ? make_if(call->aggfilter, argument_at(call, 0), NULL)
										 : filtered_rows(call);
	return result;
}

Aggref *
first_element_of(const Node *node)
{
	const SubscriptingRef *element = (const SubscriptingRef *) node;

	if (!IsA(node, SubscriptingRef) || !IsA(element->refexpr, Aggref) ||
		element->reflowerindexpr != NIL || element->refassgnexpr != NULL ||
		list_length(element->refupperindexpr) != 1)
		return NULL;

	Aggref *call = (Aggref *) element->refexpr;
	const Const *subscript = linitial(element->refupperindexpr);

	return call->aggfnoid == F_ARRAY_AGG_ANYNONARRAY && call->agglevelsup == 0 &&
				   call->aggorder != NIL && call->aggdistinct == NIL && IsA(subscript, Const) &&
				   !subscript->constisnull && DatumGetInt32(subscript->constvalue) == 1
			   ? call
			   : NULL;
}

AggregateCall
first_call(const Aggref *call)
{
	AggregateCall result = {.family = AGGREGATE_FIRST};
	RowExpr *row = makeNode(RowExpr);

	row->args = list_make1(argument_at(call, 0));
	row->colnames = list_make1(makeString("value"));
	row->row_typeid = RECORDOID;
	row->row_format = COERCE_EXPLICIT_CALL;
	row->location = -1;
	foreach_node(SortGroupClause, order, call->aggorder)
	{
		Node *key = get_sortgroupclause_expr(order, call->args);
		int number = list_length(row->args) - 1;
		const TypeCacheEntry *type =
			lookup_type_cache(getBaseType(exprType(key)), TYPECACHE_LT_OPR | TYPECACHE_GT_OPR);

		if (number == MAX_FIRST_KEYS ||
			(order->sortop != type->lt_opr && order->sortop != type->gt_opr))
			return (AggregateCall){AGGREGATE_OTHER};
		result.parameter |=
			first_direction(number, order->sortop == type->gt_opr, order->nulls_first);
		row->args = lappend(row->args, key);
		row->colnames = lappend(row->colnames, makeString(psprintf("key_%d", number + 1)));
	}
	result.input = make_if(call->aggfilter, (Expr *) row, NULL);
	return result;
}

/*
 * SORTOP is a claim that the planner believes only when it has an index, so a false one can go
 * unnoticed.  It is believed of the server's aggregates, and of an extension's min() and max().
 */
static bool
is_known_extreme(Oid aggregate)
{
	if (aggregate < FirstGenbkiObjectId)
		return true;

	const char *name = get_func_name(aggregate);

	return (strcmp(name, "min") == 0 || strcmp(name, "max") == 0) &&
		   OidIsValid(getExtensionOfObject(ProcedureRelationId, aggregate));
}

/* With DISTINCT the aggregate itself runs over the stored values, so its arithmetic is its own. */
static const char *
inexact_hint(const Aggref *call, AggregateFamily family)
{
	if (family == AGGREGATE_EXTREME)
		return is_known_extreme(call->aggfnoid)
				   ? NULL
				   : "A SORTOP does not prove that an aggregate is a minimum or a maximum. Use "
					 "min() or max(), of PostgreSQL or of an extension.";
	if (family == AGGREGATE_OTHER || family == AGGREGATE_PERCENTILE || call->aggdistinct != NIL)
		return NULL;
	if (call->aggfnoid == F_SUM_FLOAT4)
		return "PostgreSQL rounds a sum of reals after each row, which no cube can repeat. Cast "
			   "the argument to double precision.";
	if (call->aggorder != NIL && call->aggtype == FLOAT8OID)
		return "The order decides how floats are rounded. Leave out the ORDER BY inside the "
			   "aggregate.";
	return NULL;
}

AggregateCall
aggregate_call(const Aggref *call)
{
	AggregateCall result = stored_aggregate_call(call);
	const char *hint = inexact_hint(call, result.family);

	return hint == NULL ? result : (AggregateCall){AGGREGATE_OTHER, .inexact_hint = hint};
}

Expr *
square_of(Expr *input)
{
	Expr *number = make_cast(input, NUMERICOID);

	return make_call(F_NUMERIC_MUL, list_make2(number, copyObject(number)));
}
