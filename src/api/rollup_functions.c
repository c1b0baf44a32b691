/*
 * rollup_functions.c
 *	  What rewritten queries call to finish their aggregates.
 */
#include "postgres.h"

#include "utils/fmgrprotos.h"
#include "utils/numeric.h"

#include "api/aggregate.h"
#include "base/compat.h"
#include "base/table.h"
#include "measure/comoments.h"
#include "measure/distinct.h"
#include "measure/first.h"
#include "scan/token.h"

PG_FUNCTION_INFO_V1(cuboid_state_refuse);
PG_FUNCTION_INFO_V1(cuboid_count_members_step);
PG_FUNCTION_INFO_V1(cuboid_count_members_final);
PG_FUNCTION_INFO_V1(cuboid_variance);
PG_FUNCTION_INFO_V1(cuboid_add_comoments_step);
PG_FUNCTION_INFO_V1(cuboid_add_comoments_final);
PG_FUNCTION_INFO_V1(cuboid_first_field);
PG_FUNCTION_INFO_V1(cuboid_decode);

PGDLLEXPORT Datum
cuboid_state_refuse(PG_FUNCTION_ARGS)
{
	ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
			errmsg("a value of type cuboid.state has no text form"),
			errhint("Only the scan of a cube makes one."));
}

PGDLLEXPORT Datum
cuboid_count_members_step(PG_FUNCTION_ARGS)
{
	CodeBitmap *bitmap = PG_ARGISNULL(0) ? NULL : (CodeBitmap *) PG_GETARG_POINTER(0);
	MemoryContext context;

	if (!AggCheckCallContext(fcinfo, &context))
		elog(ERROR, "transition function called outside an aggregate");
	if (!PG_ARGISNULL(1))
	{
		Bytes state = bytea_to_bytes(PG_GETARG_DATUM(1));
		MemoryContext caller = MemoryContextSwitchTo(context);

		bitmap = bitmap_merge(bitmap, state, NULL);
		MemoryContextSwitchTo(caller);
	}
	fcinfo->isnull = bitmap == NULL;
	PG_RETURN_POINTER(bitmap);
}

PGDLLEXPORT Datum
cuboid_count_members_final(PG_FUNCTION_ARGS)
{
	PG_RETURN_INT64(PG_ARGISNULL(0) ? 0 : bitmap_count((CodeBitmap *) PG_GETARG_POINTER(0)));
}

static Datum
product(Datum a, Datum b)
{
	return DirectFunctionCall2(numeric_mul, a, b);
}

static Datum
number(int64 value)
{
	return NumericGetDatum(int64_to_numeric(value));
}

/*
 * To the digits of its argument.  No root lies within 10^-(2 * digits + 2) / root of the middle
 * between two such numbers, so rounding a root that precise again cannot go wrong.
 */
static Datum
square_root(Datum value)
{
	int scale = DatumGetInt32(DirectFunctionCall1(numeric_scale, value));
	int length = (int) strlen(DatumGetCString(DirectFunctionCall1(numeric_out, value)));
	Datum padded = DirectFunctionCall2(numeric_round, value, Int32GetDatum(scale + length + 4));

	return DirectFunctionCall2(numeric_round, DirectFunctionCall1(numeric_sqrt, padded),
							   Int32GetDatum(scale));
}

/* From a count, a sum and a sum of squares, with the digits that the built-in aggregates give. */
PGDLLEXPORT Datum
cuboid_variance(PG_FUNCTION_ARGS)
{
	int64 count = PG_GETARG_INT64(0);
	int64 freedom = PG_GETARG_BOOL(3) ? count - 1 : count;
	Datum sum = PG_GETARG_DATUM(1);

	if (freedom <= 0)
		PG_RETURN_NULL();

	Datum spread = DirectFunctionCall2(numeric_sub, product(number(count), PG_GETARG_DATUM(2)),
									   product(sum, sum));

	if (numeric_is_nan(DatumGetNumeric(spread)) || numeric_is_inf(DatumGetNumeric(spread)))
		return DirectFunctionCall2(numeric_sub, spread, spread);
	if (DatumGetBool(DirectFunctionCall2(numeric_le, spread, number(0))))
		return number(0);

	Datum variance =
		DirectFunctionCall2(numeric_div, spread, product(number(count), number(freedom)));

	return PG_GETARG_BOOL(4) ? square_root(variance) : variance;
}

PGDLLEXPORT Datum
cuboid_add_comoments_step(PG_FUNCTION_ARGS)
{
	Comoments *total = aggregate_state(fcinfo);

	if (!PG_ARGISNULL(1))
	{
		Bytes state = bytea_to_bytes(PG_GETARG_DATUM(1));
		MemoryContext caller = aggregate_enter(fcinfo);

		total = comoments_merge(total, state, !PG_ARGISNULL(2) && PG_GETARG_BOOL(2));
		MemoryContextSwitchTo(caller);
	}
	return aggregate_return(fcinfo, total);
}

PGDLLEXPORT Datum
cuboid_add_comoments_final(PG_FUNCTION_ARGS)
{
	return comoments_array(aggregate_state(fcinfo));
}

PGDLLEXPORT Datum
cuboid_first_field(PG_FUNCTION_ARGS)
{
	FmgrInfo *call = fcinfo->flinfo;
	Bytes bytes;

	if (call->fn_extra == NULL)
	{
		Codec codec = codec_for((Expr *) call->fn_expr);

		call->fn_extra =
			memcpy(MemoryContextAlloc(call->fn_mcxt, sizeof(codec)), &codec, sizeof(codec));
	}
	if (PG_ARGISNULL(0) ||
		!first_field(bytea_to_bytes(PG_GETARG_DATUM(0)), (int) PG_GETARG_INT64(1), &bytes))
		PG_RETURN_NULL();
	return codec_decode(call->fn_extra, bytes);
}

PGDLLEXPORT Datum
cuboid_decode(PG_FUNCTION_ARGS)
{
	fcinfo->isnull = PG_ARGISNULL(0);
	return fcinfo->isnull ? 0 : token_value(PG_GETARG_INT64(0));
}
