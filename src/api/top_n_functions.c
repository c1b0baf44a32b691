/*
 * top_n_functions.c
 *	  The aggregate cuboid_top_n.
 */
#include "postgres.h"

#include "nodes/makefuncs.h"
#include "utils/fmgroids.h"
#include "utils/fmgrprotos.h"
#include "utils/jsonb.h"

#include "api/aggregate.h"
#include "base/compat.h"
#include "sketch/top_n.h"

PG_FUNCTION_INFO_V1(cuboid_top_n_add);
PG_FUNCTION_INFO_V1(cuboid_top_n_combine);
PG_FUNCTION_INFO_V1(cuboid_top_n_serialize);
PG_FUNCTION_INFO_V1(cuboid_top_n_final);
PG_FUNCTION_INFO_V1(cuboid_top_n_sketch_in);
PG_FUNCTION_INFO_V1(cuboid_top_n_answer);

typedef struct TopKeys
{
	int n; /* a cube's sketch may have been made for more */
	TopN *sketch;
} TopKeys;

static TopKeys *
create_state(FunctionCallInfo fcinfo, KeyType type, int n, int sketch_n)
{
	MemoryContext caller = aggregate_enter(fcinfo);
	TopKeys *state = palloc(sizeof(TopKeys));

	*state = (TopKeys){n, top_n_create(&type, sketch_n)};
	MemoryContextSwitchTo(caller);
	return state;
}

PGDLLEXPORT Datum
cuboid_top_n_add(PG_FUNCTION_ARGS)
{
	TopKeys *state = aggregate_state(fcinfo);

	if (PG_ARGISNULL(1) || PG_ARGISNULL(2))
		return aggregate_return(fcinfo, state);

	int n = DatumGetInt32(aggregate_parameter(fcinfo, 3, "n"));

	if (state == NULL)
		state = create_state(
			fcinfo, key_type(get_fn_expr_argtype(fcinfo->flinfo, 1), PG_GET_COLLATION()), n, n);
	aggregate_require_same(n == state->n, "n");
	top_n_add(state->sketch, PG_GETARG_DATUM(1), PG_GETARG_NUMERIC(2));
	PG_RETURN_POINTER(state);
}

/* With a third argument, n, this rolls up the sketches of a cube. */
PGDLLEXPORT Datum
cuboid_top_n_combine(PG_FUNCTION_ARGS)
{
	TopKeys *state = aggregate_state(fcinfo);

	if (PG_ARGISNULL(1))
		return aggregate_return(fcinfo, state);

	Bytes saved = bytea_to_bytes(PG_GETARG_DATUM(1));

	sketch_require(take_byte(&saved) == FORMAT_TOP_N_TYPED);

	int sketch_n = (int) take_varint(&saved);
	int n = aggregate_has_parameter(fcinfo) ? DatumGetInt32(aggregate_parameter(fcinfo, 2, "n"))
											: sketch_n;
	KeyType type = take_key_type(&saved, state != NULL ? top_n_key_type(state->sketch) : NULL);

	if (state == NULL)
		state = create_state(fcinfo, type, n, sketch_n);
	aggregate_require_same(n == state->n, "n");
	top_n_merge(state->sketch, saved);
	PG_RETURN_POINTER(state);
}

PGDLLEXPORT Datum
cuboid_top_n_serialize(PG_FUNCTION_ARGS)
{
	TopKeys *state = aggregate_state(fcinfo);
	StringInfo saved = makeStringInfo();

	top_n_pass_on(state->sketch, state->n, saved);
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

static Datum
answer(FunctionCallInfo fcinfo, const TopKeys *state)
{
	FmgrInfo *convert_key = jsonb_converter(top_n_key_type(state->sketch)->codec.type);
	FmgrInfo *convert_number = jsonb_converter(NUMERICOID);
	JsonbParseState *builder = NULL;
	int count;
	TopEntry *entries = top_n_entries(state->sketch, state->n, &count);

	if (count == 0)
		PG_RETURN_NULL();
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

PGDLLEXPORT Datum
cuboid_top_n_final(PG_FUNCTION_ARGS)
{
	return answer(fcinfo, aggregate_state(fcinfo));
}

PGDLLEXPORT Datum
cuboid_top_n_sketch_in(PG_FUNCTION_ARGS)
{
	Datum passed = DirectFunctionCall1(byteain, PG_GETARG_DATUM(0));

	top_n_check_passed(bytea_to_bytes(passed));
	return passed;
}

PGDLLEXPORT Datum
cuboid_top_n_answer(PG_FUNCTION_ARGS)
{
	Bytes saved = bytea_to_bytes(PG_GETARG_DATUM(0));

	sketch_require(take_byte(&saved) == FORMAT_TOP_N_TYPED);

	int n = (int) take_varint(&saved);
	KeyType type = take_key_type(&saved, NULL);
	TopKeys state = {n, top_n_create(&type, n)};

	top_n_merge(state.sketch, saved);
	return answer(fcinfo, &state);
}
