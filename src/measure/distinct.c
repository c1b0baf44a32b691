/*
 * distinct.c
 *	  count(DISTINCT), as a set of dictionary codes.
 *
 * The first byte of a state names its format.  Most cells hold a few codes, as varint steps from
 * one to the next; a dense set is a Roaring bitmap in its portable form.
 */
#include "postgres.h"

#include "catalog/namespace.h"
#include "catalog/pg_type.h"
#include "utils/syscache.h"

#include "base/corrupt.h"
#include "base/table.h"
#include "base/varint.h"
#include "measure/distinct.h"
#include "measure/roaring_format.h"
#include "measure/slot.h"

#define FORMAT_STEPS 1
#define FORMAT_ROARING 2

#define BATCH_CODES 256

/* Nearly every step has one byte or two, and which is not worth a branch. */
static inline uint32
next_step(const uint8 **next, const uint8 *end)
{
	uint32 pair = end - *next >= 2 ? load_u16(*next) : PG_UINT16_MAX;
	uint32 has_second = pair >> 7 & 1;
	uint64 step;

	if (likely((pair & 0x8080) != 0x8080))
	{
		*next += 1 + has_second;
		return (pair & 0x7F) | (pair >> 1 & 0x3F80 & -has_second);
	}
	require_stored(varint_get(next, end, &step), "bitmap");
	return (uint32) step;
}

static void
read_steps(const uint8 *next, const uint8 *end, CodeBitmap *into, const CodeBitmap *except)
{
	uint32 codes[BATCH_CODES];
	uint32 code = 0;

	while (next < end)
	{
		int count = 0;

		while (next < end && count < BATCH_CODES)
			codes[count++] = code += next_step(&next, end);
		bitmap_add_codes(into, codes, count, except);
	}
}

static void
write_steps(CodeBitmap *bitmap, StringInfo state)
{
	uint64 count = bitmap_count(bitmap);
	const uint32 *codes = bitmap_codes(bitmap);

	for (uint64 i = 0; i < count;)
	{
		uint64 end = Min(i + BATCH_CODES, count);

		enlargeStringInfo(state, (int) (end - i) * VARINT_MAX_BYTES);

		uint8 *next = (uint8 *) state->data + state->len;

		for (; i < end; i++)
			next = varint_put(next, codes[i] - (i > 0 ? codes[i - 1] : 0));
		state->len = (int) (next - (uint8 *) state->data);
	}
	if (codes != bitmap->list)
		pfree(unconstify(uint32 *, codes));
}

CodeBitmap *
bitmap_merge(CodeBitmap *bitmap, Bytes state, const CodeBitmap *except)
{
	if (bitmap == NULL)
		bitmap = bitmap_create();
	require_stored(state.length > 0 &&
					   (state.data[0] == FORMAT_STEPS || state.data[0] == FORMAT_ROARING),
				   "bitmap");
	if (state.data[0] == FORMAT_STEPS)
		read_steps(state.data + 1, state.data + state.length, bitmap, except);
	else
		roaring_read(bytes_of(state.data + 1, state.length - 1), bitmap, except);
	return bitmap;
}

/* As a Roaring bitmap, if that takes at most so many bytes a code. */
static void
write_set(CodeBitmap *bitmap, int bytes_per_code, StringInfo state)
{
	int start = state->len;

	appendStringInfoCharMacro(state, FORMAT_ROARING);
	if (roaring_write(bitmap, bytes_per_code * bitmap_count(bitmap), state))
		return;
	state->data[start] = FORMAT_STEPS;
	write_steps(bitmap, state);
}

static bool
distinct_set_up(Measure *measure)
{
	measure_add_slot(measure, SLOT_STATE);
	measure->partial_type =
		GetSysCacheOid2(TYPENAMENSP, Anum_pg_type_oid, CStringGetDatum("state"),
						ObjectIdGetDatum(get_namespace_oid(CATALOG_SCHEMA, false)));
	return true;
}

static void
distinct_start(const Measure *measure, Datum code, uint64 *words, Arena *states)
{
	uint8 state[1 + VARINT_MAX_BYTES] = {FORMAT_STEPS};
	uint8 *end = varint_put(state + 1, DatumGetUInt32(code));

	words[0] = word_from_state(bytes_of(state, end - state), states);
}

static void *
distinct_merge(const Measure *measure, void *accumulator, Bytes state)
{
	return bitmap_merge(accumulator, state, NULL);
}

/* Steps take a byte a code, or a little more. */
static void
distinct_save(const Measure *measure, void *accumulator, StringInfo state)
{
	write_set(accumulator, 1, state);
}

static Datum
distinct_finish(const Measure *measure, const uint64 *words)
{
	StringInfoData state;

	initStringInfo(&state);
	write_set(word_to_accumulator(words[0]), sizeof(uint32), &state);
	return bytes_to_bytea(bytes_of(state.data, state.len));
}

static bool
distinct_rank(const Measure *measure, const uint64 *words, int64 *rank)
{
	*rank = (int64) bitmap_count(word_to_accumulator(words[0]));
	return true;
}

const MeasureKind distinct_measure = {.name = "distinct",
									  .set_up = distinct_set_up,
									  .start = distinct_start,
									  .finish = distinct_finish,
									  .rank = distinct_rank,
									  .merge = distinct_merge,
									  .save = distinct_save,
									  .takes_codes = true};
