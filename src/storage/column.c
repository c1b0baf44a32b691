/*
 * column.c
 *	  One column of a block.
 */
#include "postgres.h"

#include "base/simd.h"
#include "base/bitpack.h"
#include "storage/cells.h"
#include "storage/column.h"
#include "storage/key_kernels.h"

/* Added to the byte of the encoding. */
#define HAS_STEPS 8
#define HAS_PATCHES 16

/* The most that steps, and patches, add to a header. */
#define STEPS_HEADER_BYTES 11
#define PATCHES_HEADER_BYTES 3

/* Steps slow reading down, so they must save this many bytes, and a bit for so many cells. */
#define LEAST_SAVING 16
#define CELLS_PER_SAVED_BIT 2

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

/* One for each run, or else for each cell. */
static int
value_count(const Column *column, int count)
{
	return has_runs(column) ? Min(column->run_count, count) : count;
}

static size_t
data_size(const Column *column, int count)
{
	int values = value_count(column, count);
	size_t size = patched_size(column->widths, values);

	if (column->encoding == COLUMN_RUN_STARTS)
		return size + packed_size(values, bit_width(count));
	return size + (column->encoding == COLUMN_RUN_FLAGS ? packed_size(count, 1) : 0);
}

size_t
column_size(const Column *column, int count)
{
	if (column->encoding == COLUMN_ZEROS)
		return 1;
	if (column->encoding == COLUMN_STATES)
		return 1 + 2 * VARINT_MAX_BYTES;
	return 1 + varint_size(zigzag(column->base)) + varint_size(column->span) +
		   (has_runs(column) ? varint_size(column->run_count) : 0) +
		   (column->has_steps ? STEPS_HEADER_BYTES : 0) +
		   (column->widths.high > 0 ? PATCHES_HEADER_BYTES : 0) + data_size(column, count);
}

/* As a packed column, which knows its runs. */
VECTORIZED static Column
measure_keys(const uint32 *keys, int count, int *descents)
{
	uint32 least = keys[0];
	uint32 greatest = keys[0];
	int runs = 1;
	int falls = 0;

	Assert(count > 0 && count <= BATCH_CELLS);
	for (int i = 1; i < count; i++)
	{
		least = Min(least, keys[i]);
		greatest = Max(greatest, keys[i]);
		runs += keys[i] != keys[i - 1];
		falls += keys[i] < keys[i - 1];
	}
	*descents = falls;
	return (Column){.encoding = greatest == 0 ? COLUMN_ZEROS : COLUMN_PACKED,
					.base = least,
					.span = greatest - least,
					.widths.low = bit_width(greatest - least),
					.run_count = runs};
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

static Column
with_steps(Column column, const uint32 *values, int count)
{
	uint64 steps[BATCH_CELLS];
	uint64 range = column.span + 1;
	uint64 least;
	uint64 greatest;

	steps_find(values, count, range, steps);
	find_extremes(steps + 1, count - 1, 0, &least, &greatest);
	steps[0] = least;
	column.has_steps = true;
	column.least_step = least;
	column.start = (values[0] - column.base + range - least) % range;
	column.widths = patches_plan(steps, count, least, bit_width(greatest - least));
	return column;
}

/* Each descent goes once around the range, so many of them mean that the steps are large. */
static bool
may_gain_by_steps(const Column *column, int count, int descents, size_t saving)
{
	int values = value_count(column, count);

	return descents <= values / 3 && patched_size(column->widths, values) > saving &&
		   (column->span + 1) * (descents + 3) <= PG_INT32_MAX;
}

Column
column_plan_keys(const uint32 *keys, int count, bool is_compact)
{
	int descents;
	Column best = measure_keys(keys, count, &descents);
	size_t saving = Max(LEAST_SAVING, count / CELLS_PER_SAVED_BIT / BITS_PER_BYTE);
	Runs runs;

	for (int encoding = COLUMN_RUN_STARTS; encoding <= COLUMN_RUN_FLAGS && best.span > 0;
		 encoding++)
	{
		Column other = best;

		other.encoding = encoding;
		if (column_size(&other, count) < column_size(&best, count))
			best = other;
	}
	if (!is_compact || !may_gain_by_steps(&best, count, descents, saving))
		return best;
	if (has_runs(&best))
		runs_find(keys, count, &runs);

	Column stepped =
		with_steps(best, has_runs(&best) ? runs.values : keys, value_count(&best, count));

	return column_size(&stepped, count) + saving <= column_size(&best, count) ? stepped : best;
}

Column
column_plan_words(const uint64 *words, int count, SlotKind kind, bool is_compact)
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
	{
		int width = bit_width(greatest - least);

		return (Column){.encoding = COLUMN_PACKED,
						.base = least ^ bias,
						.span = greatest - least,
						.widths = is_compact ? patches_plan(words, count, least ^ bias, width)
											 : (Widths){.low = width}};
	}

	least = PG_UINT64_MAX;
	for (int i = 0; i < count; i++)
		least = Min(least, words[i] - 1);
	return (Column){.encoding = COLUMN_OR_ZERO,
					.base = least,
					.span = greatest - least,
					.widths.low = bit_width(greatest - least)};
}

static uint8 *
write_header(const Column *column, uint8 *to)
{
	*to++ = column->encoding | (column->has_steps ? HAS_STEPS : 0) |
			(column->widths.high > 0 ? HAS_PATCHES : 0);
	if (column->encoding == COLUMN_ZEROS)
		return to;
	to = varint_put(varint_put(to, zigzag(column->base)), column->span);
	if (has_runs(column))
		to = varint_put(to, column->run_count);
	if (column->has_steps)
	{
		to = varint_put(varint_put(to, column->start), column->least_step);
		*to++ = column->widths.low + column->widths.high;
	}
	if (column->widths.high == 0)
		return to;
	*to++ = column->widths.low;
	return varint_put(to, column->widths.patches);
}

/* Writes the header too, once it is known how many of the planned patches these values have. */
static uint8 *
write_patched(Column column, const uint64 *values, int count, uint64 base, uint8 *to)
{
	uint32 positions[BATCH_CELLS];

	column.widths.patches = patches_find(values, count, base, column.widths, positions);
	return patched_write(write_header(&column, to), values, count, base, column.widths, positions);
}

static uint8 *
write_key_values(const Column *column, const uint32 *values, int count, uint8 *to)
{
	uint64 steps[BATCH_CELLS];

	if (!column->has_steps)
		return pack32(write_header(column, to), values, count, column->base, column->widths.low);
	steps_find(values, count, column->span + 1, steps);
	steps[0] = column->least_step;
	return write_patched(*column, steps, count, column->least_step, to);
}

uint8 *
column_write_keys(const Column *column, const uint32 *keys, int count, uint8 *to)
{
	Column written = *column;
	Runs runs;

	Assert(count <= BATCH_CELLS && column->encoding < COLUMN_OR_ZERO);
	if (!has_runs(column))
		return write_key_values(column, keys, count, to);
	runs_find(keys, count, &runs);
	written.run_count = runs.count;
	to = write_key_values(&written, runs.values, runs.count, to);
	if (column->encoding == COLUMN_RUN_STARTS)
		return pack32(to, runs.starts, runs.count, 0, bit_width(count));
	memcpy(to, runs.flags, packed_size(count, 1));
	return to + packed_size(count, 1);
}

uint8 *
column_write_words(const Column *column, const uint64 *words, int count, uint8 *to)
{
	uint64 raised[BATCH_CELLS];

	Assert(count <= BATCH_CELLS && !has_runs(column));
	if (column->encoding != COLUMN_OR_ZERO)
		return write_patched(*column, words, count, column->base, to);
	for (int i = 0; i < count; i++)
		raised[i] = Max(words[i], column->base);
	return write_patched(*column, raised, count, column->base, to);
}

static bool
parse_steps(Column *column, const uint8 **from, const uint8 *end)
{
	uint64 start;
	uint64 least;

	if (!varint_get(from, end, &start) || !varint_get(from, end, &least) || *from >= end)
		return false;
	column->has_steps = true;
	column->start = start;
	column->least_step = least;
	column->widths.low = *(*from)++;
	return column->span < PG_INT32_MAX && column->widths.low <= 32;
}

static bool
parse_patches(Column *column, int count, const uint8 **from, const uint8 *end)
{
	int width = column->widths.low;
	uint64 patches;

	if (*from >= end || **from >= width || width > MAX_PATCHED_WIDTH)
		return false;

	int low = *(*from)++;

	if (!varint_get(from, end, &patches) || patches > (uint64) value_count(column, count))
		return false;
	column->widths = (Widths){low, width - low, (int) patches};
	return true;
}

static inline bool
is_encoding_for(int byte, bool is_key)
{
	int encoding = byte & ~(HAS_STEPS | HAS_PATCHES);

	if (is_key)
		return encoding >= COLUMN_PACKED && encoding <= COLUMN_RUN_FLAGS;
	return byte == COLUMN_OR_ZERO || byte == COLUMN_STATES ||
		   (byte & ~HAS_PATCHES) == COLUMN_PACKED;
}

bool
column_parse(Column *column, bool is_key, int count, const uint8 **from, const uint8 *end)
{
	uint64 runs = 0;

	if (*from >= end)
		return false;

	int byte = *(*from)++;

	*column = (Column){.encoding = byte & ~(HAS_STEPS | HAS_PATCHES), .data = *from};
	if (byte == COLUMN_ZEROS)
		return true;
	if (!is_encoding_for(byte, is_key) || !varint_get(from, end, &column->base) ||
		!varint_get(from, end, &column->span))
		return false;
	column->base = unzigzag(column->base);
	if (is_key && (column->base > PG_UINT32_MAX || column->span > PG_UINT32_MAX - column->base))
		return false;
	if (column->encoding == COLUMN_STATES)
		return true;
	if (has_runs(column) && (!varint_get(from, end, &runs) || runs < 1 || runs > (uint64) count))
		return false;
	column->run_count = (int) runs;
	column->widths.low = bit_width(column->span);
	if (((byte & HAS_STEPS) && !parse_steps(column, from, end)) ||
		((byte & HAS_PATCHES) && !parse_patches(column, count, from, end)))
		return false;

	size_t size = data_size(column, count);

	if (size > (size_t) (end - *from))
		return false;
	column->data = *from;
	*from += size;
	return true;
}

static void
read_key_values(const Column *column, int count, uint32 *values)
{
	patched_read32(column->data, values, count,
				   column->has_steps ? column->least_step : column->base, column->widths);
	if (column->has_steps)
		steps_follow(values, count, column->base, column->start, column->span + 1);
}

void
column_read_keys(const Column *column, int count, uint32 *keys)
{
	Assert(column->encoding < COLUMN_OR_ZERO && column->run_count <= BATCH_CELLS);
	if (!has_runs(column))
	{
		read_key_values(column, count, keys);
		return;
	}

	uint32 values[BATCH_CELLS + RUN_SLACK];
	uint32 starts[BATCH_CELLS];
	const uint8 *rest = column->data + patched_size(column->widths, column->run_count);

	read_key_values(column, column->run_count, values);
	if (column->encoding == COLUMN_RUN_FLAGS)
	{
		memset(values + column->run_count, 0, RUN_SLACK * sizeof(uint32));
		runs_expand_flags(values, rest, column->run_count, count, keys);
		return;
	}
	unpack32(rest, starts, column->run_count, 0, bit_width(count));
	runs_expand_starts(values, starts, column->run_count, count, keys);
}

void
column_read_words(const Column *column, int count, uint64 *words)
{
	Assert(!has_runs(column) && column->encoding != COLUMN_STATES);
	patched_read64(column->data, words, count, column->base, column->widths);
	for (int i = 0; column->encoding == COLUMN_OR_ZERO && i < count; i++)
		words[i] = words[i] == column->base ? 0 : words[i];
}

void
column_read_some_words(const Column *column, int count, const uint32 *rows, int row_count,
					   uint64 *words)
{
	Assert(!has_runs(column) && column->encoding != COLUMN_STATES);
	patched_read_some(column->data, rows, row_count, words, count, column->base, column->widths);
	for (int i = 0; column->encoding == COLUMN_OR_ZERO && i < row_count; i++)
		words[rows[i]] = words[rows[i]] == column->base ? 0 : words[rows[i]];
}
