/*
 * moments.c
 *	  The variance of floats: a count, a sum, and the sum of squared deviations from the mean.
 *
 * These are the server's own transition values and roll up by its rule (Chan, Golub and LeVeque),
 * which stays accurate where a sum of squares would not.  The state is a format version and the
 * three doubles.
 */
#include "postgres.h"

#include <math.h>

#include "catalog/pg_type.h"
#include "utils/array.h"
#include "utils/float.h"

#include "base/corrupt.h"
#include "measure/slot.h"

#define MOMENTS_VERSION 1
#define STATE_BYTES (1 + 3 * sizeof(uint64))

typedef struct Moments
{
	double count;
	double sum;
	double deviations;
} Moments;

static bool
moments_set_up(Measure *measure)
{
	measure_add_slot(measure, SLOT_STATE);
	measure->partial_type = FLOAT8ARRAYOID;
	return measure->codec.type == FLOAT4OID || measure->codec.type == FLOAT8OID;
}

static Bytes
encode(const Moments *moments, uint8 *state)
{
	state[0] = MOMENTS_VERSION;
	store_u64(state + 1, word_from_float(moments->count));
	store_u64(state + 9, word_from_float(moments->sum));
	store_u64(state + 17, word_from_float(moments->deviations));
	return bytes_of(state, STATE_BYTES);
}

static void
moments_start(const Measure *measure, Datum input, uint64 *words, Arena *states)
{
	double value = measure->codec.type == FLOAT4OID ? DatumGetFloat4(input) : DatumGetFloat8(input);
	Moments moments = {1, value, isfinite(value) ? 0 : get_float8_nan()};
	uint8 state[STATE_BYTES];

	words[0] = word_from_state(encode(&moments, state), states);
}

static void *
moments_merge(const Measure *measure, void *accumulator, Bytes state)
{
	require_stored(state.length == STATE_BYTES && state.data[0] == MOMENTS_VERSION, "variance");

	Moments *total = accumulator;
	Moments more = {word_to_float(load_u64(state.data + 1)),
					word_to_float(load_u64(state.data + 9)),
					word_to_float(load_u64(state.data + 17))};

	if (total == NULL)
		return memcpy(palloc(sizeof(Moments)), &more, sizeof(Moments));

	double count = total->count + more.count;
	double apart = total->sum / total->count - more.sum / more.count;

	total->deviations += more.deviations + total->count * more.count * apart * apart / count;
	total->sum += more.sum;
	total->count = count;
	return total;
}

static void
moments_save(const Measure *measure, void *accumulator, StringInfo state)
{
	uint8 bytes[STATE_BYTES];

	appendBinaryStringInfo(state, (const char *) encode(accumulator, bytes).data, STATE_BYTES);
}

static Datum
moments_finish(const Measure *measure, const uint64 *words)
{
	const Moments *moments = word_to_accumulator(words[0]);
	Datum values[] = {Float8GetDatum(moments->count), Float8GetDatum(moments->sum),
					  Float8GetDatum(moments->deviations)};

	return PointerGetDatum(
		construct_array(values, lengthof(values), FLOAT8OID, 8, true, TYPALIGN_DOUBLE));
}

const MeasureKind moments_measure = {.name = "moments",
									 .set_up = moments_set_up,
									 .start = moments_start,
									 .finish = moments_finish,
									 .merge = moments_merge,
									 .save = moments_save};
