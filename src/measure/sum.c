/*
 * sum.c
 *	  sum(), exact for every type that PostgreSQL sums exactly.
 *
 * A bigint or numeric is scaled to an integer and split between a low and a high word, so that
 * no sum overflows; for most columns the high word stays 0.  What does not fit, NaN included, is
 * summed apart as a numeric.  A sum displays as many digits as the widest of its inputs, so a
 * column of no fixed scale keeps that too.
 */
#include "postgres.h"

#include <math.h>

#include "catalog/pg_type.h"
#include "utils/fmgroids.h"
#include "utils/numeric.h"

#include "measure/fold.h"
#include "measure/scaled.h"
#include "measure/sum.h"

#define SPLIT (INT64CONST(1) << 32)

enum
{
	LOW,
	HIGH,
	REST,
	DISPLAYED
};

static void
set_up_scaled(Measure *measure)
{
	measure->scale = expected_scale(measure->input, &measure->scale_varies);
	measure_add_slot(measure, SLOT_ADD);
	measure_add_slot(measure, SLOT_ADD);
	if (measure->codec.type == NUMERICOID)
	{
		measure_add_slot(measure, SLOT_STATE);
		fmgr_info(F_NUMERIC_ADD, &measure->function);
	}
	if (measure->scale_varies)
		measure_add_slot(measure, SLOT_MAX);
}

Oid
sum_partial_type(Oid input_type)
{
	switch (input_type)
	{
		case INT2OID:
		case INT4OID:
			return INT8OID;
		case INT8OID:
		case NUMERICOID:
			return NUMERICOID;
		case FLOAT4OID:
		case FLOAT8OID:
			return FLOAT8OID;
		case INTERVALOID:
		case MONEYOID:
			return input_type;
		default:
			return InvalidOid;
	}
}

static bool
sum_set_up(Measure *measure)
{
	measure->partial_type = sum_partial_type(measure->codec.type);
	switch (measure->partial_type)
	{
		case INT8OID:
			measure_add_slot(measure, SLOT_ADD);
			return true;
		case NUMERICOID:
			set_up_scaled(measure);
			return true;
		case FLOAT8OID:
			measure_add_slot(measure, SLOT_ADD_FLOAT);
			return true;
		case INTERVALOID:
		case MONEYOID:
			measure_add_slot(measure, SLOT_STATE);
			fmgr_info(measure->codec.type == MONEYOID ? F_CASH_PL : F_INTERVAL_PL,
					  &measure->function);
			return true;
		default:
			return false;
	}
}

/* The low half is signed, so that small negative values leave the high one 0 as well. */
static void
split(int64 value, uint64 *words)
{
	int64 low = (int32) value;

	words[LOW] = low;
	words[HIGH] = (int64) (((int128) value - low) >> 32);
}

static int128
rejoin(const uint64 *words)
{
	return (int128) (int64) words[HIGH] * SPLIT + (int64) words[LOW];
}

static void
start_numeric(const Measure *measure, Datum input, uint64 *words, Arena *states)
{
	int64 scaled;
	int displayed;

	if (!numeric_to_scaled(input, measure->scale, PG_INT64_MAX, &scaled, &displayed) ||
		(displayed != measure->scale && !measure->scale_varies))
	{
		words[REST] = fold_start(measure, input, states);
		return;
	}
	split(scaled, words);
	if (measure->scale_varies)
		words[DISPLAYED] = displayed;
}

static void
sum_start(const Measure *measure, Datum input, uint64 *words, Arena *states)
{
	switch (measure->codec.type)
	{
		case INT2OID:
		case INT4OID:
			words[0] = codec_integer(&measure->codec, input);
			break;
		case INT8OID:
			split(DatumGetInt64(input), words);
			break;
		case NUMERICOID:
			start_numeric(measure, input, words, states);
			break;
		case FLOAT4OID:
			words[0] = word_from_float(DatumGetFloat4(input));
			break;
		case FLOAT8OID:
			words[0] = word_from_float(DatumGetFloat8(input));
			break;
		default:
			words[0] = fold_start(measure, input, states);
	}
}

static Datum
add_values(const Measure *measure, Datum a, Datum b)
{
	return FunctionCall2(unconstify(FmgrInfo *, &measure->function), a, b);
}

static Datum
finish_numeric(const Measure *measure, const uint64 *words)
{
	int displayed = measure->scale_varies ? (int) Min(words[DISPLAYED], MAX_SCALE) : measure->scale;
	Datum sum = numeric_from_scaled(rejoin(words), measure->scale, displayed);

	return words[REST] == 0 ? sum : add_values(measure, sum, fold_value(words[REST]));
}

static Datum
sum_finish(const Measure *measure, const uint64 *words)
{
	switch (measure->codec.type)
	{
		case INT2OID:
		case INT4OID:
			return UInt64GetDatum(words[0]);
		case INT8OID:
			return numeric_from_scaled(rejoin(words), 0, 0);
		case NUMERICOID:
			return finish_numeric(measure, words);
		case FLOAT4OID:
		case FLOAT8OID:
			return Float8GetDatum(word_to_float(words[0]));
		default:
			return fold_value(words[0]);
	}
}

static bool
sum_rank(const Measure *measure, const uint64 *words, int64 *rank)
{
	*rank = (int64) words[0];
	if (measure->partial_type == FLOAT8OID)
	{
		/* The magnitude's bits are in order, and both zeros are one. */
		*rank = (words[0] & SIGN_BIT) != 0 ? (int64) (words[0] ^ SIGN_BIT) : -*rank;
		return !isnan(word_to_float(words[0]));
	}
	if (measure->partial_type != NUMERICOID)
		return measure->partial_type == INT8OID;
	*rank = (int64) rejoin(words);
	return *rank == rejoin(words) && (measure->codec.type == INT8OID || words[REST] == 0);
}

static void *
sum_merge(const Measure *measure, void *accumulator, Bytes state)
{
	return fold_merge(measure, accumulator, state, add_values);
}

double
sum_input_magnitude(const Measure *measure, const int64 *extents)
{
	const int64 *own = extents + measure->first_slot;

	if (measure->codec.type == INT8OID)
		return (double) own[HIGH] * SPLIT + (double) own[LOW];
	return (double) own[0];
}

const MeasureKind sum_measure = {.name = "sum",
								 .set_up = sum_set_up,
								 .start = sum_start,
								 .finish = sum_finish,
								 .rank = sum_rank,
								 .merge = sum_merge,
								 .save = fold_save};
