/*
 * top_n_functions.c
 *	  The aggregate cuboid_top_n.
 */
#include "postgres.h"

#include "nodes/makefuncs.h"
#include "utils/fmgroids.h"
#include "utils/jsonb.h"

#include "api/aggregate.h"
#include "base/compat.h"
#include "sketch/top_n.h"

PG_FUNCTION_INFO_V1(cuboid_top_n_add);
PG_FUNCTION_INFO_V1(cuboid_top_n_combine);
PG_FUNCTION_INFO_V1(cuboid_top_n_serialize);
PG_FUNCTION_INFO_V1(cuboid_top_n_final);

static TopN *
create_state(FunctionCallInfo fcinfo, KeyType type, int n)
{
	MemoryContext caller = aggregate_enter(fcinfo);
	TopN *top = top_n_create(&type, n);

	MemoryContextSwitchTo(caller);
	return top;
}

PGDLLEXPORT Datum
cuboid_top_n_add(PG_FUNCTION_ARGS)
{
	TopN *top = aggregate_state(fcinfo);

	if (PG_ARGISNULL(1) || PG_ARGISNULL(2))
		return aggregate_return(fcinfo, top);

	int n = DatumGetInt32(aggregate_parameter(fcinfo, 3, "n"));

	if (top == NULL)
		top = create_state(fcinfo,
						   key_type(get_fn_expr_argtype(fcinfo->flinfo, 1), PG_GET_COLLATION()), n);
	aggregate_require_same(n == top_n_limit(top), "n");
	top_n_add(top, PG_GETARG_DATUM(1), PG_GETARG_NUMERIC(2));
	PG_RETURN_POINTER(top);
}

PGDLLEXPORT Datum
cuboid_top_n_combine(PG_FUNCTION_ARGS)
{
	TopN *top = aggregate_state(fcinfo);

	if (PG_ARGISNULL(1))
		return aggregate_return(fcinfo, top);

	Bytes saved = bytea_to_bytes(PG_GETARG_DATUM(1));
	int n = (int) take_varint(&saved);
	KeyType type = take_key_type(&saved, top != NULL ? top_n_key_type(top) : NULL);

	if (top == NULL)
		top = create_state(fcinfo, type, n);
	aggregate_require_same(n == top_n_limit(top), "n");
	top_n_merge(top, saved);
	PG_RETURN_POINTER(top);
}

PGDLLEXPORT Datum
cuboid_top_n_serialize(PG_FUNCTION_ARGS)
{
	StringInfo saved = makeStringInfo();

	top_n_pass_on(aggregate_state(fcinfo), saved);
	return bytes_to_bytea(bytes_of(saved->data, saved->len));
}

/* to_jsonb() learns the type of its argument from the expression that calls it. */
static FmgrInfo *
jsonb_converter(Oid type)
{
	FmgrInfo *function = palloc(sizeof(FmgrInfo));
	List *arguments = list_make1(makeNullConst(type, -1, InvalidOid));

	fmgr_info(F_TO_JSONB, function);
	function->fn_expr = (Node *) makeFuncExpr(F_TO_JSONB, JSONBOID, arguments, InvalidOid,
											  InvalidOid, COERCE_EXPLICIT_CALL);
	return function;
}

static void
push_member(JsonbParseState **builder, char *name, FmgrInfo *converter, Datum datum)
{
	JsonbValue key = {.type = jbvString, .val.string = {.len = (int) strlen(name), .val = name}};
	JsonbValue value;

	JsonbToJsonbValue(DatumGetJsonbP(FunctionCall1(converter, datum)), &value);
	pushJsonbValue(builder, WJB_KEY, &key);
	pushJsonbValue(builder, WJB_VALUE, &value);
}

PGDLLEXPORT Datum
cuboid_top_n_final(PG_FUNCTION_ARGS)
{
	TopN *top = aggregate_state(fcinfo);
	FmgrInfo *convert_key = jsonb_converter(top_n_key_type(top)->codec.type);
	FmgrInfo *convert_number = jsonb_converter(NUMERICOID);
	JsonbParseState *builder = NULL;
	int count;
	TopEntry *entries = top_n_entries(top, &count);

	pushJsonbValue(&builder, WJB_BEGIN_ARRAY, NULL);
	for (int i = 0; i < count; i++)
	{
		pushJsonbValue(&builder, WJB_BEGIN_OBJECT, NULL);
		push_member(&builder, "key", convert_key, entries[i].key);
		push_member(&builder, "weight", convert_number, NumericGetDatum(entries[i].weight));
		push_member(&builder, "error", convert_number, NumericGetDatum(entries[i].error));
		pushJsonbValue(&builder, WJB_END_OBJECT, NULL);
	}
	PG_RETURN_JSONB_P(JsonbValueToJsonb(pushJsonbValue(&builder, WJB_END_ARRAY, NULL)));
}
