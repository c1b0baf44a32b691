/*
 * fold.c
 *	  The slow path of sums and extremes: a state that is one SQL value.
 *
 * The state is a format version, then the value's bytes.
 */
#include "postgres.h"

#include "base/corrupt.h"
#include "measure/fold.h"

#define FOLD_VERSION 1

static void
append_state(const Measure *measure, Datum value, StringInfo state)
{
	uint64 scratch;
	Bytes bytes = codec_encode(&measure->codec, value, &scratch);

	appendStringInfoChar(state, FOLD_VERSION);
	appendBinaryStringInfo(state, (const char *) bytes.data, (int) bytes.length);
}

uint64
fold_start(const Measure *measure, Datum value, Arena *states)
{
	StringInfoData state;

	initStringInfo(&state);
	append_state(measure, value, &state);

	uint64 word = word_from_state(bytes_of(state.data, state.len), states);

	pfree(state.data);
	return word;
}

static void
free_unless_kept(const Measure *measure, Datum value, Datum kept)
{
	if (!measure->codec.by_value && value != kept)
		pfree(DatumGetPointer(value));
}

void *
fold_merge(const Measure *measure, void *accumulator, Bytes state, FoldFunction fold)
{
	require_stored(state.length > 0 && state.data[0] == FOLD_VERSION, "value");

	Datum value = codec_decode(&measure->codec, bytes_of(state.data + 1, state.length - 1));
	Datum *total = accumulator;

	if (total == NULL)
	{
		total = palloc(sizeof(Datum));
		*total = value;
		return total;
	}

	Datum folded = fold(measure, *total, value);

	free_unless_kept(measure, *total, folded);
	free_unless_kept(measure, value, folded);
	*total = folded;
	return total;
}

void
fold_save(const Measure *measure, void *accumulator, StringInfo state)
{
	append_state(measure, *(Datum *) accumulator, state);
}

Datum
fold_value(uint64 accumulator)
{
	return *(Datum *) word_to_accumulator(accumulator);
}
