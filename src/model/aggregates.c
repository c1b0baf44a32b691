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
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"

#include "base/compat.h"
#include "base/table.h"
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
};

static void
classify(const Aggref *call, AggregateCall *result)
{
	HeapTuple row = SearchSysCache1(AGGFNOID, ObjectIdGetDatum(call->aggfnoid));

	if (row == NULL)
		elog(ERROR, "cache lookup failed for aggregate %u", call->aggfnoid);
	result->order = ((Form_pg_aggregate) GETSTRUCT(row))->aggsortop;
	result->finish = ((Form_pg_aggregate) GETSTRUCT(row))->aggfinalfn;
	ReleaseSysCache(row);

	if (OidIsValid(result->order))
		result->family = AGGREGATE_EXTREME;
	if (call->aggfnoid >= FirstGenbkiObjectId)
		return;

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

AggregateCall
stored_aggregate_call(const Aggref *call)
{
	AggregateCall result = {AGGREGATE_OTHER};
	const char *own_name = own_aggregate_name(call->aggfnoid);

	if (own_name != NULL)
		return own_call(call, own_name);
	if (call->aggkind != AGGKIND_NORMAL || list_length(call->args) > 1)
		return result;
	classify(call, &result);
	if (call->args != NIL)
		result.input = make_if(call->aggfilter, linitial_node(TargetEntry, call->args)->expr, NULL);
	else if (call->aggfilter != NULL)
		result.input = make_if(call->aggfilter, (Expr *) makeBoolConst(true, false), NULL);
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
	if (family == AGGREGATE_OTHER || call->aggdistinct != NIL)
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
