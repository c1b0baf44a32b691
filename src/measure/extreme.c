/*
 * extreme.c
 *	  min(), max(), bool_and() and bool_or(): the first value by the aggregate's sort operator.
 *
 * Integers, dates, floats and most numerics map to a word in order.  Anything else is kept as a
 * value and compared by the operator.
 */
#include "postgres.h"

#include <math.h>

#include "access/stratnum.h"
#include "catalog/pg_type.h"
#include "utils/float.h"
#include "utils/lsyscache.h"
#include "utils/typcache.h"

#include "measure/fold.h"
#include "measure/scaled.h"

/* A numeric's word is its scaled value times this, plus the digits that it displays. */
#define SCALE_ROOM 32
#define SCALED_LIMIT (INT64CONST(1) << 57)

enum
{
	WORD,
	REST
};

static bool
is_float(const Measure *measure)
{
	return measure->codec.type == FLOAT4OID || measure->codec.type == FLOAT8OID;
}

static bool
extreme_set_up(Measure *measure)
{
	TypeCacheEntry *type = lookup_type_cache(measure->codec.type, TYPECACHE_LT_OPR);

	measure->reversed = measure->parameter == type->lt_opr;
	measure->partial_type = measure->codec.type;
	measure->scale = expected_scale(measure->input, &measure->scale_varies);
	fmgr_info(get_opcode(measure->parameter), &measure->function);
	measure_add_slot(measure, SLOT_MAX);
	measure_add_slot(measure, SLOT_STATE);
	return true;
}

/* Flips the bits below the sign of a negative double, which puts doubles in integer order. */
static int64
order_float_bits(int64 bits)
{
	return bits < 0 ? bits ^ PG_INT64_MAX : bits;
}

static bool
to_ordinal(const Measure *measure, Datum input, int64 *ordinal)
{
	int displayed;

	if (type_is_integral(measure->codec.type))
		*ordinal = codec_integer(&measure->codec, input);
	else if (is_float(measure))
	{
		double value =
			measure->codec.type == FLOAT4OID ? DatumGetFloat4(input) : DatumGetFloat8(input);

		*ordinal =
			isnan(value) ? PG_INT64_MAX : order_float_bits(DatumGetInt64(Float8GetDatum(value)));
	}
	else if (measure->codec.type == NUMERICOID &&
			 numeric_to_scaled(input, measure->scale, SCALED_LIMIT, ordinal, &displayed))
		*ordinal = *ordinal * SCALE_ROOM + displayed;
	else
		return false;
	return true;
}

static Datum
from_ordinal(const Measure *measure, int64 ordinal)
{
	if (is_float(measure))
	{
		double value = ordinal == PG_INT64_MAX
						   ? get_float8_nan()
						   : DatumGetFloat8(Int64GetDatum(order_float_bits(ordinal)));

		return measure->codec.type == FLOAT4OID ? Float4GetDatum((float) value)
												: Float8GetDatum(value);
	}
	if (measure->codec.type == NUMERICOID)
	{
		int displayed = (int) (ordinal & (SCALE_ROOM - 1));

		return numeric_from_scaled((ordinal - displayed) / SCALE_ROOM, measure->scale, displayed);
	}
	return Int64GetDatum(ordinal);
}

/* Applied to an ordinal it gives the word, and applied to the word it gives the ordinal. */
static uint64
flip(const Measure *measure, uint64 bits)
{
	return (measure->reversed ? ~bits : bits) ^ SIGN_BIT;
}

static void
extreme_start(const Measure *measure, Datum input, uint64 *words, Arena *states)
{
	int64 ordinal;

	if (to_ordinal(measure, input, &ordinal))
		words[WORD] = flip(measure, ordinal);
	else
		words[REST] = fold_start(measure, input, states);
}

static Datum
first_of(const Measure *measure, Datum a, Datum b)
{
	return DatumGetBool(FunctionCall2Coll(unconstify(FmgrInfo *, &measure->function),
										  measure->codec.collation, a, b))
			   ? a
			   : b;
}

static Datum
extreme_finish(const Measure *measure, const uint64 *words)
{
	bool has_ordinals = measure->codec.by_value || measure->codec.type == NUMERICOID;

	if (!has_ordinals || (words[REST] != 0 && words[WORD] == 0))
		return fold_value(words[REST]);

	Datum value = from_ordinal(measure, (int64) flip(measure, words[WORD]));

	return words[REST] == 0 ? value : first_of(measure, value, fold_value(words[REST]));
}

static bool
extreme_rank(const Measure *measure, const uint64 *words, int64 *rank)
{
	*rank = (int64) flip(measure, words[WORD]);

	/* Neither the digits that are displayed nor the sign of a zero tell values apart. */
	if (measure->codec.type == NUMERICOID)
		*rank &= -SCALE_ROOM;
	else if (is_float(measure) && *rank == -1)
		*rank = 0;
	return words[REST] == 0;
}

static void *
extreme_merge(const Measure *measure, void *accumulator, Bytes state)
{
	return fold_merge(measure, accumulator, state, first_of);
}

static List *
extreme_keys(const Measure *measure)
{
	return list_make1(measure->input);
}

const MeasureKind extreme_measure = {.name = "extreme",
									 .set_up = extreme_set_up,
									 .start = extreme_start,
									 .finish = extreme_finish,
									 .rank = extreme_rank,
									 .merge = extreme_merge,
									 .save = fold_save,
									 .sort_keys = extreme_keys};
