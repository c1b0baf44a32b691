/*
 * trie_io.c
 *	  Input and output of cuboid_trie and cuboid_number_trie.
 *
 * Both external forms are those of an array of the values.  The server thus checks and converts
 * encodings and numbers, and a trie is only ever made by our builder.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/array.h"
#include "utils/fmgroids.h"

#include "dictionary/trie_datum.h"

PG_FUNCTION_INFO_V1(cuboid_trie_in);
PG_FUNCTION_INFO_V1(cuboid_trie_out);
PG_FUNCTION_INFO_V1(cuboid_trie_recv);
PG_FUNCTION_INFO_V1(cuboid_trie_send);
PG_FUNCTION_INFO_V1(cuboid_number_trie_in);
PG_FUNCTION_INFO_V1(cuboid_number_trie_out);
PG_FUNCTION_INFO_V1(cuboid_number_trie_recv);
PG_FUNCTION_INFO_V1(cuboid_number_trie_send);

static Datum
trie_from_array(ArrayType *array)
{
	if (ARR_NDIM(array) > 1)
		ereport(ERROR, errcode(ERRCODE_ARRAY_SUBSCRIPT_ERROR),
				errmsg("trie dictionary cannot have more than one dimension"),
				errhint("Write one list of values, such as {1,2,3}."));

	TrieSet *set = trie_set_create(CurrentMemoryContext);
	ArrayIterator iterator = array_create_iterator(array, 0, NULL);
	Datum value;
	bool isnull;

	while (array_iterate(iterator, &value, &isnull))
	{
		CHECK_FOR_INTERRUPTS();
		if (isnull)
			ereport(ERROR, errcode(ERRCODE_NULL_VALUE_NOT_ALLOWED),
					errmsg("trie dictionary cannot hold a null value"),
					errhint("Leave it out, or write \"NULL\" in double quotes for the word."));
		trie_set_add(set, trie_key(value, ARR_ELEMTYPE(array)));
	}
	return trie_datum_from_set(set);
}

static Datum
trie_to_array(Datum datum, Oid type)
{
	Bytes trie = trie_from_datum(datum);
	uint32 count = trie_count(trie);
	ArrayBuildState *array = initArrayResult(type, CurrentMemoryContext, false);
	StringInfo scratch = makeStringInfo();

	for (uint32 id = 0; id < count; id++)
	{
		Datum value = trie_value_datum(trie, id, type, scratch);

		accumArrayResult(array, value, false, type, CurrentMemoryContext);
		pfree(DatumGetPointer(value));
	}
	return makeArrayResult(array, CurrentMemoryContext);
}

static Datum
read_text(FunctionCallInfo fcinfo, Oid type)
{
	Datum array = OidInputFunctionCall(F_ARRAY_IN, PG_GETARG_CSTRING(0), type, -1);

	return trie_from_array(DatumGetArrayTypeP(array));
}

static Datum
read_binary(FunctionCallInfo fcinfo, Oid type)
{
	Datum array = OidReceiveFunctionCall(F_ARRAY_RECV, (StringInfo) PG_GETARG_POINTER(0), type, -1);

	return trie_from_array(DatumGetArrayTypeP(array));
}

PGDLLEXPORT Datum
cuboid_trie_in(PG_FUNCTION_ARGS)
{
	return read_text(fcinfo, TEXTOID);
}

PGDLLEXPORT Datum
cuboid_trie_out(PG_FUNCTION_ARGS)
{
	return OidFunctionCall1(F_ARRAY_OUT, trie_to_array(PG_GETARG_DATUM(0), TEXTOID));
}

PGDLLEXPORT Datum
cuboid_trie_recv(PG_FUNCTION_ARGS)
{
	return read_binary(fcinfo, TEXTOID);
}

PGDLLEXPORT Datum
cuboid_trie_send(PG_FUNCTION_ARGS)
{
	return OidFunctionCall1(F_ARRAY_SEND, trie_to_array(PG_GETARG_DATUM(0), TEXTOID));
}

PGDLLEXPORT Datum
cuboid_number_trie_in(PG_FUNCTION_ARGS)
{
	return read_text(fcinfo, NUMERICOID);
}

PGDLLEXPORT Datum
cuboid_number_trie_out(PG_FUNCTION_ARGS)
{
	return OidFunctionCall1(F_ARRAY_OUT, trie_to_array(PG_GETARG_DATUM(0), NUMERICOID));
}

PGDLLEXPORT Datum
cuboid_number_trie_recv(PG_FUNCTION_ARGS)
{
	return read_binary(fcinfo, NUMERICOID);
}

PGDLLEXPORT Datum
cuboid_number_trie_send(PG_FUNCTION_ARGS)
{
	return OidFunctionCall1(F_ARRAY_SEND, trie_to_array(PG_GETARG_DATUM(0), NUMERICOID));
}
