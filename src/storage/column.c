/*
 * column.c
 *	  One column of a block.
 */
#include "postgres.h"

#include "base/simd.h"
#include "base/bitpack.h"
#include "storage/cells.h"
#include "storage/column.h"

static uint64
zigzag(uint64 value)
{
	return value << 1 ^ -(value >> 63);
}

static uint64
unzigzag(uint64 value)
{
	return value >> 1 ^ -(value & 1);
}

static bool
has_runs(const Column *column)
{
	return column->encoding == COLUMN_RUN_STARTS || column->encoding == COLUMN_RUN_FLAGS;
}

static size_t
data_size(const Column *column, int count)
{
	int runs = Min(column->run_count, count);

	switch (column->encoding)
	{
		case COLUMN_RUN_STARTS:
			return packed_size(runs, column->width) + packed_size(runs, bit_width(count));
		case COLUMN_RUN_FLAGS:
			return packed_size(runs, column->width) + packed_size(count, 1);
		default:
			return packed_size(count, column->width);
	}
}

size_t
column_size(const Column *column, int count)
{
	if (column->encoding == COLUMN_ZEROS)
		return 1;
	if (column->encoding == COLUMN_STATES)
		return 1 + 2 * VARINT_MAX_BYTES;
	return 1 + varint_size(zigzag(column->base)) + varint_size(column->span) +
		   (has_runs(column) ? varint_size(column->run_count) : 0) + data_size(column, count);
}

/* As a packed column, which knows its runs. */
VECTORIZED static Column
measure_keys(const uint32 *keys, int count)
{
	uint32 least = keys[0];
	uint32 greatest = keys[0];
	int runs = 1;

	Assert(count > 0 && count <= BATCH_CELLS);
	for (int i = 1; i < count; i++)
	{
		least = Min(least, keys[i]);
		greatest = Max(greatest, keys[i]);
		runs += keys[i] != keys[i - 1];
	}
	return (Column){.encoding = greatest == 0 ? COLUMN_ZEROS : COLUMN_PACKED,
					.base = least,
					.span = greatest - least,
					.width = bit_width(greatest - least),
					.run_count = runs};
}

Column
column_plan_keys(const uint32 *keys, int count)
{
	Column best = measure_keys(keys, count);

	for (int encoding = COLUMN_RUN_STARTS; encoding <= COLUMN_RUN_FLAGS; encoding++)
	{
		Column other = best;

		other.encoding = encoding;
		if (column_size(&other, count) < column_size(&best, count))
			best = other;
	}
	return best;
}

/* The extremes of the words, after flipping the bits of "bias". */
VECTORIZED static void
find_extremes(const uint64 *words, int count, uint64 bias, uint64 *least, uint64 *greatest)
{
	/* Vector units compare signed numbers. */
	int64 low = PG_INT64_MAX;
	int64 high = PG_INT64_MIN;

	for (int i = 0; i < count; i++)
	{
		int64 word = (int64) (words[i] ^ bias ^ SIGN_BIT);

		low = Min(low, word);
		high = Max(high, word);
	}
	*least = (uint64) low ^ SIGN_BIT;
	*greatest = (uint64) high ^ SIGN_BIT;
}

Column
column_plan_words(const uint64 *words, int count, SlotKind kind)
{
	Assert(count > 0 && count <= BATCH_CELLS);
	/* Sums are signed.  In other slots 0 means "nothing", and lies far from the real words. */
	uint64 bias = kind == SLOT_ADD ? SIGN_BIT : 0;
	uint64 least;
	uint64 greatest;

	find_extremes(words, count, bias, &least, &greatest);
	if (least == bias && greatest == bias)
		return (Column){.encoding = COLUMN_ZEROS};
	if (kind == SLOT_ADD || least != 0)
		return (Column){.encoding = COLUMN_PACKED,
						.base = least ^ bias,
						.span = greatest - least,
						.width = bit_width(greatest - least)};

	least = PG_UINT64_MAX;
	for (int i = 0; i < count; i++)
		least = Min(least, words[i] - 1);
	return (Column){.encoding = COLUMN_OR_ZERO,
					.base = least,
					.span = greatest - least,
					.width = bit_width(greatest - least)};
}

static uint8 *
write_header(const Column *column, uint8 *to)
{
	*to++ = column->encoding;
	if (column->encoding == COLUMN_ZEROS)
		return to;
	return varint_put(varint_put(to, zigzag(column->base)), column->span);
}

/* Sets a bit for each cell but the first that starts a run. */
VECTORIZED static void
flag_run_starts(const uint32 *keys, int count, uint8 *flags)
{
	uint8 starts[BATCH_CELLS + sizeof(uint64)];

	starts[0] = 0;
	for (int i = 1; i < count; i++)
		starts[i] = keys[i] != keys[i - 1];
	memset(starts + count, 0, sizeof(uint64));

	/* The product gathers the lowest bits of eight bytes in the highest byte. */
	for (int i = 0; i < count; i += BITS_PER_BYTE)
		flags[i / BITS_PER_BYTE] = load_u64(starts + i) * UINT64CONST(0x0102040810204080) >> 56;
}

uint8 *
column_write_keys(const Column *column, const uint32 *keys, int count, uint8 *to)
{
	Assert(count <= BATCH_CELLS && column->encoding < COLUMN_OR_ZERO);
	to = write_header(column, to);
	if (!has_runs(column))
		return pack32(to, keys, count, column->base, column->width);

	uint8 flags[BATCH_CELLS / BITS_PER_BYTE] = {0};
	uint32 values[BATCH_CELLS];
	uint32 starts[BATCH_CELLS];
	int runs = 1;

	flag_run_starts(keys, count, flags);
	starts[0] = 0;
	for (int first = 0; first < count; first += 64)
		for (uint64 bits = load_u64(flags + first / BITS_PER_BYTE); bits != 0; bits &= bits - 1)
			starts[runs++] = first + pg_rightmost_one_pos64(bits);
	gather_keys(keys, starts, runs, values);
	to = pack32(varint_put(to, runs), values, runs, column->base, column->width);
	if (column->encoding == COLUMN_RUN_STARTS)
		return pack32(to, starts, runs, 0, bit_width(count));
	memcpy(to, flags, packed_size(count, 1));
	return to + packed_size(count, 1);
}

uint8 *
column_write_words(const Column *column, const uint64 *words, int count, uint8 *to)
{
	Assert(count <= BATCH_CELLS && !has_runs(column));
	to = write_header(column, to);
	if (column->encoding != COLUMN_OR_ZERO)
		return pack64(to, words, count, column->base, column->width);

	uint64 raised[BATCH_CELLS];

	for (int i = 0; i < count; i++)
		raised[i] = Max(words[i], column->base);
	return pack64(to, raised, count, column->base, column->width);
}

bool
column_parse(Column *column, bool is_key, int count, const uint8 **from, const uint8 *end)
{
	uint64 runs = 0;

	if (*from >= end || **from > COLUMN_STATES)
		return false;
	*column = (Column){.encoding = *(*from)++};
	column->data = *from;
	if (column->encoding == COLUMN_ZEROS)
		return true;
	if (!varint_get(from, end, &column->base) || !varint_get(from, end, &column->span))
		return false;
	column->base = unzigzag(column->base);
	if (is_key ? column->encoding >= COLUMN_OR_ZERO || column->base > PG_UINT32_MAX ||
					 column->span > PG_UINT32_MAX - column->base
			   : has_runs(column))
		return false;
	if (column->encoding == COLUMN_STATES)
		return true;
	if (has_runs(column) && (!varint_get(from, end, &runs) || runs < 1 || runs > (uint64) count))
		return false;

	column->width = bit_width(column->span);
	column->run_count = (int) runs;
	column->data = *from;
	if (data_size(column, count) > (size_t) (end - *from))
		return false;
	*from += data_size(column, count);
	return true;
}

static void
read_run_starts(const Column *column, const uint32 *values, const uint8 *starts, int count,
				uint32 *keys)
{
	uint32 cell = 0;

	for (int run = 0; run < column->run_count; run++)
	{
		uint32 end = count;

		if (run + 1 < column->run_count)
			end = Min(end, unpack_one(starts, run + 1, bit_width(count)));
		for (uint32 value = values[run]; cell < end; cell++)
			keys[cell] = value;
	}
}

static void
read_run_flags(const Column *column, const uint32 *values, const uint8 *flags, int count,
			   uint32 *keys)
{
	int last = column->run_count - 1;

	for (int cell = 0, run = 0; cell < count; cell++)
	{
		run += flags[cell >> 3] >> (cell & 7) & 1;
		keys[cell] = values[Min(run, last)];
	}
}

void
column_read_keys(const Column *column, int count, uint32 *keys)
{
	Assert(column->encoding < COLUMN_OR_ZERO && column->run_count <= BATCH_CELLS);
	if (!has_runs(column))
	{
		unpack32(column->data, keys, count, column->base, column->width);
		return;
	}

	uint32 values[BATCH_CELLS];
	const uint8 *rest = column->data + packed_size(column->run_count, column->width);

	unpack32(column->data, values, column->run_count, column->base, column->width);
	if (column->encoding == COLUMN_RUN_STARTS)
		read_run_starts(column, values, rest, count, keys);
	else
		read_run_flags(column, values, rest, count, keys);
}

void
column_read_words(const Column *column, int count, uint64 *words)
{
	Assert(!has_runs(column) && column->encoding != COLUMN_STATES);
	unpack64(column->data, words, count, column->base, column->width);
	for (int i = 0; column->encoding == COLUMN_OR_ZERO && i < count; i++)
		words[i] = words[i] == column->base ? 0 : words[i];
}

void
column_read_some_words(const Column *column, const uint32 *rows, int row_count, uint64 *words)
{
	uint64 base = column->base;
	uint64 for_zero = column->encoding == COLUMN_OR_ZERO ? 0 : base;

	Assert(!has_runs(column) && column->encoding != COLUMN_STATES);
	for (int i = 0; i < row_count; i++)
	{
		uint64 offset = unpack_one(column->data, rows[i], column->width);

		words[rows[i]] = offset == 0 ? for_zero : base + offset;
	}
}
