/*
 * trie_functions.c
 *	  The cuboid_dict_* functions and aggregate, over text and over numbers.
 */
#include "postgres.h"

#include "funcapi.h"

#include "dictionary/trie_datum.h"

PG_FUNCTION_INFO_V1(cuboid_trie_add);
PG_FUNCTION_INFO_V1(cuboid_trie_final);
PG_FUNCTION_INFO_V1(cuboid_trie_id);
PG_FUNCTION_INFO_V1(cuboid_trie_value);
PG_FUNCTION_INFO_V1(cuboid_trie_values);
PG_FUNCTION_INFO_V1(cuboid_trie_count);
PG_FUNCTION_INFO_V1(cuboid_trie_merge);
PG_FUNCTION_INFO_V1(cuboid_number_trie_add);
PG_FUNCTION_INFO_V1(cuboid_number_trie_id);
PG_FUNCTION_INFO_V1(cuboid_number_trie_value);
PG_FUNCTION_INFO_V1(cuboid_number_trie_values);

static TrieSet *
aggregate_state(FunctionCallInfo fcinfo)
{
	MemoryContext context;

	if (!AggCheckCallContext(fcinfo, &context))
		elog(ERROR, "support function of cuboid_dict_agg called outside an aggregate");
	return PG_ARGISNULL(0) ? trie_set_create(context) : (TrieSet *) PG_GETARG_POINTER(0);
}

static Datum
dict_add(FunctionCallInfo fcinfo, Oid type)
{
	TrieSet *set = aggregate_state(fcinfo);

	if (!PG_ARGISNULL(1))
		trie_set_add(set, trie_key(PG_GETARG_DATUM(1), type));
	PG_RETURN_POINTER(set);
}

static Datum
dict_id(FunctionCallInfo fcinfo, Oid type)
{
	Bytes trie = trie_from_datum_cached(PG_GETARG_DATUM(0), fcinfo->flinfo);
	int32 rounding = PG_GETARG_INT32(2);
	bool found;
	uint32 rank = trie_rank(trie, trie_key(PG_GETARG_DATUM(1), type), &found);

	if (found || (rounding > 0 && rank < trie_count(trie)))
		PG_RETURN_UINT32(rank);
	if (rounding < 0 && rank > 0)
		PG_RETURN_UINT32(rank - 1);
	PG_RETURN_NULL();
}

static Datum
dict_value(FunctionCallInfo fcinfo, Oid type)
{
	Bytes trie = trie_from_datum_cached(PG_GETARG_DATUM(0), fcinfo->flinfo);
	int64 id = PG_GETARG_INT64(1);

	if (id < 0 || id >= trie_count(trie))
		PG_RETURN_NULL();
	return trie_value_datum(trie, id, type, makeStringInfo());
}

static void
start_listing(FunctionCallInfo fcinfo)
{
	FuncCallContext *call = SRF_FIRSTCALL_INIT();
	MemoryContext caller = MemoryContextSwitchTo(call->multi_call_memory_ctx);
	Bytes *trie = palloc(sizeof(Bytes));

	*trie = trie_from_datum(PG_GETARG_DATUM(0));
	call->user_fctx = trie;
	call->max_calls = trie_count(*trie);
	MemoryContextSwitchTo(caller);
}

static Datum
dict_values(FunctionCallInfo fcinfo, Oid type)
{
	if (SRF_IS_FIRSTCALL())
		start_listing(fcinfo);

	FuncCallContext *call = SRF_PERCALL_SETUP();
	const Bytes *trie = call->user_fctx;

	if (call->call_cntr == call->max_calls)
		SRF_RETURN_DONE(call);

	Datum value = trie_value_datum(*trie, call->call_cntr, type, makeStringInfo());

	SRF_RETURN_NEXT(call, value);
}

PGDLLEXPORT Datum
cuboid_trie_final(PG_FUNCTION_ARGS)
{
	return trie_datum_from_set(aggregate_state(fcinfo));
}

PGDLLEXPORT Datum
cuboid_trie_count(PG_FUNCTION_ARGS)
{
	PG_RETURN_UINT32(trie_count(trie_from_datum_cached(PG_GETARG_DATUM(0), fcinfo->flinfo)));
}

PGDLLEXPORT Datum
cuboid_trie_merge(PG_FUNCTION_ARGS)
{
	return trie_datum_union(trie_from_datum(PG_GETARG_DATUM(0)),
							trie_from_datum(PG_GETARG_DATUM(1)));
}

PGDLLEXPORT Datum
cuboid_trie_add(PG_FUNCTION_ARGS)
{
	return dict_add(fcinfo, TEXTOID);
}

PGDLLEXPORT Datum
cuboid_trie_id(PG_FUNCTION_ARGS)
{
	return dict_id(fcinfo, TEXTOID);
}

PGDLLEXPORT Datum
cuboid_trie_value(PG_FUNCTION_ARGS)
{
	return dict_value(fcinfo, TEXTOID);
}

PGDLLEXPORT Datum
cuboid_trie_values(PG_FUNCTION_ARGS)
{
	return dict_values(fcinfo, TEXTOID);
}

PGDLLEXPORT Datum
cuboid_number_trie_add(PG_FUNCTION_ARGS)
{
	return dict_add(fcinfo, NUMERICOID);
}

PGDLLEXPORT Datum
cuboid_number_trie_id(PG_FUNCTION_ARGS)
{
	return dict_id(fcinfo, NUMERICOID);
}

PGDLLEXPORT Datum
cuboid_number_trie_value(PG_FUNCTION_ARGS)
{
	return dict_value(fcinfo, NUMERICOID);
}

PGDLLEXPORT Datum
cuboid_number_trie_values(PG_FUNCTION_ARGS)
{
	return dict_values(fcinfo, NUMERICOID);
}
