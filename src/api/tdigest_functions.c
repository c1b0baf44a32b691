/*
 * tdigest_functions.c
 *	  The aggregate cuboid_approx_percentile.
 */
#include "postgres.h"

#include "api/aggregate.h"
#include "sketch/tdigest.h"

PG_FUNCTION_INFO_V1(cuboid_tdigest_add);
PG_FUNCTION_INFO_V1(cuboid_tdigest_combine);
PG_FUNCTION_INFO_V1(cuboid_tdigest_serialize);
PG_FUNCTION_INFO_V1(cuboid_tdigest_final);
PG_FUNCTION_INFO_V1(cuboid_tdigest_answer);

typedef struct Percentile
{
	double fraction;
	TDigest *digest;
} Percentile;

static Percentile *
percentile_state(FunctionCallInfo fcinfo, double fraction)
{
	Percentile *state = aggregate_state(fcinfo);

	if (!(fraction >= 0 && fraction <= 1))
		ereport(ERROR, errcode(ERRCODE_NUMERIC_VALUE_OUT_OF_RANGE),
				errmsg("percentile fraction %g is not between 0 and 1", fraction),
				errhint("Write 0.5 for the median and 0.99 for the 99th percentile."));
	if (state == NULL)
	{
		MemoryContext caller = aggregate_enter(fcinfo);

		state = palloc(sizeof(Percentile));
		*state = (Percentile){fraction, tdigest_create()};
		MemoryContextSwitchTo(caller);
	}
	aggregate_require_same(fraction == state->fraction, "fraction");
	return state;
}

PGDLLEXPORT Datum
cuboid_tdigest_add(PG_FUNCTION_ARGS)
{
	if (PG_ARGISNULL(1))
		return aggregate_return(fcinfo, aggregate_state(fcinfo));

	Percentile *state =
		percentile_state(fcinfo, DatumGetFloat8(aggregate_parameter(fcinfo, 2, "fraction")));

	tdigest_add(state->digest, PG_GETARG_FLOAT8(1));
	PG_RETURN_POINTER(state);
}

/* With a third argument, the fraction, this rolls up the sketches of a cube. */
PGDLLEXPORT Datum
cuboid_tdigest_combine(PG_FUNCTION_ARGS)
{
	if (PG_ARGISNULL(1))
		return aggregate_return(fcinfo, aggregate_state(fcinfo));

	Bytes saved = bytea_to_bytes(PG_GETARG_DATUM(1));
	double fraction = aggregate_has_parameter(fcinfo)
						  ? DatumGetFloat8(aggregate_parameter(fcinfo, 2, "fraction"))
						  : take_double(&saved);
	Percentile *state = percentile_state(fcinfo, fraction);

	tdigest_merge(state->digest, saved);
	PG_RETURN_POINTER(state);
}

PGDLLEXPORT Datum
cuboid_tdigest_serialize(PG_FUNCTION_ARGS)
{
	Percentile *state = aggregate_state(fcinfo);
	StringInfo saved = makeStringInfo();

	put_double(saved, state->fraction);
	tdigest_save(state->digest, saved);
	return bytes_to_bytea(bytes_of(saved->data, saved->len));
}

PGDLLEXPORT Datum
cuboid_tdigest_final(PG_FUNCTION_ARGS)
{
	Percentile *state = aggregate_state(fcinfo);

	PG_RETURN_FLOAT8(tdigest_percentile(state->digest, state->fraction));
}

PGDLLEXPORT Datum
cuboid_tdigest_answer(PG_FUNCTION_ARGS)
{
	Bytes saved = bytea_to_bytes(PG_GETARG_DATUM(0));
	double fraction = take_double(&saved);

	sketch_require(fraction >= 0 && fraction <= 1);
	PG_RETURN_FLOAT8(tdigest_percentile(tdigest_merge(NULL, saved), fraction));
}
