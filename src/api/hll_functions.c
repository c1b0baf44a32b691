/*
 * hll_functions.c
 *	  The aggregate cuboid_approx_count_distinct.
 */
#include "postgres.h"

#include "api/aggregate.h"
#include "sketch/hll.h"
#include "sketch/value_hash.h"

PG_FUNCTION_INFO_V1(cuboid_hll_add);
PG_FUNCTION_INFO_V1(cuboid_hll_combine);
PG_FUNCTION_INFO_V1(cuboid_hll_serialize);
PG_FUNCTION_INFO_V1(cuboid_hll_final);
PG_FUNCTION_INFO_V1(cuboid_hll_answer);

PGDLLEXPORT Datum
cuboid_hll_add(PG_FUNCTION_ARGS)
{
	Hll *hll = aggregate_state(fcinfo);
	int bits =
		PG_NARGS() > 2 ? DatumGetInt32(aggregate_parameter(fcinfo, 2, "bits")) : HLL_DEFAULT_BITS;

	if (hll == NULL)
	{
		MemoryContext caller = aggregate_enter(fcinfo);

		hll = hll_create(bits);
		MemoryContextSwitchTo(caller);
	}
	aggregate_require_same(bits == hll_bits(hll), "bits");
	if (!PG_ARGISNULL(1))
		hll_add(hll, value_hash(PG_GETARG_DATUM(1), get_fn_expr_argtype(fcinfo->flinfo, 1),
								PG_GET_COLLATION()));
	PG_RETURN_POINTER(hll);
}

PGDLLEXPORT Datum
cuboid_hll_combine(PG_FUNCTION_ARGS)
{
	Hll *hll = aggregate_state(fcinfo);

	if (PG_ARGISNULL(1))
		return aggregate_return(fcinfo, hll);

	Bytes saved = bytea_to_bytes(PG_GETARG_DATUM(1));
	MemoryContext caller = aggregate_enter(fcinfo);

	aggregate_require_same(hll == NULL || hll_bits(hll) == hll_saved_bits(saved), "bits");
	hll = hll_merge(hll, saved);
	MemoryContextSwitchTo(caller);
	PG_RETURN_POINTER(hll);
}

PGDLLEXPORT Datum
cuboid_hll_serialize(PG_FUNCTION_ARGS)
{
	StringInfo saved = makeStringInfo();

	hll_save(aggregate_state(fcinfo), saved);
	return bytes_to_bytea(bytes_of(saved->data, saved->len));
}

PGDLLEXPORT Datum
cuboid_hll_final(PG_FUNCTION_ARGS)
{
	Hll *hll = aggregate_state(fcinfo);

	PG_RETURN_INT64(hll != NULL ? hll_estimate(hll) : 0);
}

PGDLLEXPORT Datum
cuboid_hll_answer(PG_FUNCTION_ARGS)
{
	if (PG_ARGISNULL(0))
		PG_RETURN_INT64(0);
	PG_RETURN_INT64(hll_estimate(hll_merge(NULL, bytea_to_bytes(PG_GETARG_DATUM(0)))));
}
