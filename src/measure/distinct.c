/*
 * distinct.c
 *	  count(DISTINCT), as a set of dictionary codes.
 *
 * The first byte of a state names its format.  Most cells hold a few codes, as varint steps from
 * one to the next; a large set is a Roaring bitmap in its portable form.
 */
#include "postgres.h"

#include "catalog/namespace.h"
#include "catalog/pg_type.h"
#include "lib/qunique.h"
#include "port/pg_bitutils.h"
#include "utils/syscache.h"

#include "base/corrupt.h"
#include "base/table.h"
#include "measure/croaring.h"
#include "measure/distinct.h"
#include "measure/roaring_format.h"
#include "measure/slot.h"

#define FORMAT_STEPS 1
#define FORMAT_ROARING 2

/* Codes wait in an array until there are this many, which spares small sets any malloc(). */
#define MAX_PENDING 512

/* Passing over this many words of bits costs less than sorting one code. */
#define WORDS_PER_CODE 8

struct CodeBitmap
{
	roaring_bitmap_t *roaring;
	MemoryContextCallback on_reset;
	int pending_count;
	int pending_size;
	uint32 *pending; /* in any order, with repeats */
};

#define ST_SORT sort_codes
#define ST_ELEMENT_TYPE uint32
#define ST_COMPARE(a, b) ((*(a) > *(b)) - (*(a) < *(b)))
#define ST_SCOPE static
#define ST_DEFINE
#include "lib/sort_template.h"

static int
compare_codes(const void *a, const void *b)
{
	return *(const uint32 *) a != *(const uint32 *) b;
}

/* Sorts codes that lie close together by way of a bit for each.  False if they do not. */
static bool
sort_close_codes(uint32 *codes, int *count)
{
	uint64 bits[MAX_PENDING * WORDS_PER_CODE];
	uint32 least = PG_UINT32_MAX;
	uint32 greatest = 0;

	for (int i = 0; i < *count; i++)
	{
		least = Min(least, codes[i]);
		greatest = Max(greatest, codes[i]);
	}

	uint32 words = (greatest - least) / 64 + 1;

	if (words > (uint32) *count * WORDS_PER_CODE)
		return false;
	memset(bits, 0, words * sizeof(uint64));
	for (int i = 0; i < *count; i++)
		bits[(codes[i] - least) / 64] |= UINT64CONST(1) << (codes[i] - least) % 64;
	*count = 0;
	for (uint32 word = 0; word < words; word++)
		for (uint64 left = bits[word]; left != 0; left &= left - 1)
			codes[(*count)++] = least + word * 64 + pg_rightmost_one_pos64(left);
	return true;
}

static void
sort_pending(CodeBitmap *bitmap)
{
	if (sort_close_codes(bitmap->pending, &bitmap->pending_count))
		return;
	sort_codes(bitmap->pending, bitmap->pending_count);
	bitmap->pending_count =
		(int) qunique(bitmap->pending, bitmap->pending_count, sizeof(uint32), compare_codes);
}

static void
free_roaring(void *bitmap)
{
	croaring->free(((CodeBitmap *) bitmap)->roaring);
}

/* Takes over the bitmap. */
static void
add_roaring(CodeBitmap *bitmap, roaring_bitmap_t *more)
{
	if (more == NULL)
		ereport(ERROR, errcode(ERRCODE_OUT_OF_MEMORY), errmsg("could not make a bitmap"));
	if (bitmap->roaring != NULL)
	{
		croaring->or_inplace(bitmap->roaring, more);
		croaring->free(more);
		return;
	}
	bitmap->roaring = more;
	bitmap->on_reset = (MemoryContextCallback){.func = free_roaring, .arg = bitmap};
	MemoryContextRegisterResetCallback(GetMemoryChunkContext(bitmap), &bitmap->on_reset);
}

static void
flush_pending(CodeBitmap *bitmap)
{
	if (bitmap->pending_count == 0)
		return;
	sort_pending(bitmap);
	add_roaring(bitmap, croaring->of_ptr(bitmap->pending_count, bitmap->pending));
	bitmap->pending_count = 0;
}

static void
add_steps(CodeBitmap *bitmap, const uint8 *next, const uint8 *end)
{
	uint32 code = 0;

	for (uint64 step; varint_get(&next, end, &step);)
	{
		if (bitmap->pending_count == MAX_PENDING)
			flush_pending(bitmap);
		else if (bitmap->pending_count == bitmap->pending_size)
		{
			bitmap->pending_size *= 4;
			bitmap->pending = repalloc(bitmap->pending, bitmap->pending_size * sizeof(uint32));
		}
		code += step;
		bitmap->pending[bitmap->pending_count++] = code;
	}
}

static roaring_bitmap_t *
read_roaring(Bytes saved)
{
	roaring_format_check(saved);
	return croaring->portable_deserialize_safe((const char *) saved.data, saved.length);
}

CodeBitmap *
bitmap_merge(CodeBitmap *bitmap, Bytes state)
{
	if (bitmap == NULL)
	{
		bitmap = palloc0(sizeof(CodeBitmap));
		bitmap->pending_size = 8;
		bitmap->pending = palloc(bitmap->pending_size * sizeof(uint32));
	}
	require_stored(state.length > 0 &&
					   (state.data[0] == FORMAT_STEPS || state.data[0] == FORMAT_ROARING),
				   "bitmap");
	if (state.data[0] == FORMAT_STEPS)
		add_steps(bitmap, state.data + 1, state.data + state.length);
	else
		add_roaring(bitmap, read_roaring(bytes_of(state.data + 1, state.length - 1)));
	return bitmap;
}

/* Leaves every code either in the Roaring bitmap or, in order, in the array. */
static void
settle(CodeBitmap *bitmap)
{
	if (bitmap->roaring != NULL)
		flush_pending(bitmap);
	else
		sort_pending(bitmap);
}

uint64
bitmap_count(CodeBitmap *bitmap)
{
	settle(bitmap);
	return bitmap->roaring != NULL ? croaring->get_cardinality(bitmap->roaring)
								   : (uint64) bitmap->pending_count;
}

uint32 *
bitmap_codes(CodeBitmap *bitmap)
{
	uint64 count = bitmap_count(bitmap);
	uint32 *codes = palloc_extended(count * sizeof(uint32), MCXT_ALLOC_HUGE);

	if (bitmap->roaring != NULL)
		croaring->to_uint32_array(bitmap->roaring, codes);
	else
		memcpy(codes, bitmap->pending, count * sizeof(uint32));
	return codes;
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
	return bitmap_merge(accumulator, state);
}

static void
distinct_save(const Measure *measure, void *accumulator, StringInfo state)
{
	CodeBitmap *bitmap = accumulator;

	settle(bitmap);
	appendStringInfoCharMacro(state, bitmap->roaring != NULL ? FORMAT_ROARING : FORMAT_STEPS);
	if (bitmap->roaring != NULL)
	{
		croaring->run_optimize(bitmap->roaring);
		enlargeStringInfo(state, (int) croaring->portable_size_in_bytes(bitmap->roaring));
		state->len += (int) croaring->portable_serialize(bitmap->roaring, state->data + state->len);
		return;
	}
	enlargeStringInfo(state, bitmap->pending_count * VARINT_MAX_BYTES);

	uint8 *next = (uint8 *) state->data + state->len;

	for (int i = 0; i < bitmap->pending_count; i++)
		next = varint_put(next, bitmap->pending[i] - (i > 0 ? bitmap->pending[i - 1] : 0));
	state->len = (int) (next - (uint8 *) state->data);
}

static Datum
distinct_finish(const Measure *measure, const uint64 *words)
{
	StringInfoData state;

	initStringInfo(&state);
	distinct_save(measure, word_to_accumulator(words[0]), &state);
	return bytes_to_bytea(bytes_of(state.data, state.len));
}

const MeasureKind distinct_measure = {.name = "distinct",
									  .set_up = distinct_set_up,
									  .start = distinct_start,
									  .finish = distinct_finish,
									  .merge = distinct_merge,
									  .save = distinct_save,
									  .takes_codes = true};
