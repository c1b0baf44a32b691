/*
 * patches.c
 *	  Packed offsets of which a few are wider than the rest.
 */
#include "postgres.h"

#include "base/simd.h"
#include "storage/cells.h"
#include "storage/flags.h"
#include "storage/patches.h"

/* Patches slow reading down, so they must save this many bits in all, and one for so many values.
 */
#define LEAST_SAVING 64
#define VALUES_PER_SAVED_BIT 4

VECTORIZED static int
count_wider(const uint64 *values, int count, uint64 base, int width)
{
	uint64 narrow = 0;

	for (int i = 0; i < count; i++)
		narrow += (values[i] - base) >> width == 0;
	return count - (int) narrow;
}

Widths
patches_plan(const uint64 *values, int count, uint64 base, int width)
{
	Widths best = {.low = width};
	int least_bits = count * width - Max(LEAST_SAVING, count / VALUES_PER_SAVED_BIT);

	for (int low = width - 1; low >= 0 && width <= MAX_PATCHED_WIDTH; low--)
	{
		int patches = count_wider(values, count, base, low);
		int bits = count * low + patches * (width - low + bit_width(count));

		if (bits < least_bits)
		{
			best = (Widths){low, width - low, patches};
			least_bits = bits;
		}
		else if (patches > count / 4)
			break;
	}
	return best;
}

VECTORIZED static void
mark_wider(const uint64 *values, int count, uint64 base, int width, bool *restrict marks)
{
	for (int i = 0; i < count; i++)
		marks[i] = (values[i] - base) >> width != 0;
}

int
patches_find(const uint64 *values, int count, uint64 base, Widths widths, uint32 *positions)
{
	bool marks[BATCH_CELLS + FLAG_SLACK];
	uint8 flags[BATCH_CELLS / BITS_PER_BYTE];

	if (widths.high == 0)
		return 0;
	mark_wider(values, count, base, widths.low, marks);
	flags_pack(marks, count, flags);
	return flags_list(flags, count, positions);
}

VECTORIZED static void
keep_low_bits(const uint64 *values, int count, uint64 base, int width, uint64 *restrict to)
{
	for (int i = 0; i < count; i++)
		to[i] = (values[i] - base) & ((UINT64CONST(1) << width) - 1);
}

uint8 *
patched_write(uint8 *to, const uint64 *values, int count, uint64 base, Widths widths,
			  const uint32 *positions)
{
	uint64 bits[BATCH_CELLS];

	if (widths.patches == 0)
		return pack64(to, values, count, base, widths.low);
	keep_low_bits(values, count, base, widths.low, bits);
	to = pack64(to, bits, count, 0, widths.low);
	to = pack32(to, positions, widths.patches, 0, bit_width(count));
	for (int i = 0; i < widths.patches; i++)
		bits[i] = (values[positions[i]] - base) >> widths.low;
	return pack64(to, bits, widths.patches, 0, widths.high);
}

typedef struct Patches
{
	uint32 positions[BATCH_CELLS];
	uint64 highs[BATCH_CELLS];
} Patches;

static void
read_patches(const uint8 *from, int count, Widths widths, Patches *patches)
{
	from += packed_size(count, widths.low);
	unpack32(from, patches->positions, widths.patches, 0, bit_width(count));
	unpack64(from + packed_size(widths.patches, bit_width(count)), patches->highs, widths.patches,
			 0, widths.high);
}

void
patched_read32(const uint8 *from, uint32 *values, int count, uint32 base, Widths widths)
{
	Patches patches;

	unpack32(from, values, count, base, widths.low);
	if (widths.patches == 0)
		return;
	read_patches(from, count, widths, &patches);
	for (int i = 0; i < widths.patches; i++)
		values[Min(patches.positions[i], (uint32) count - 1)] += patches.highs[i] << widths.low;
}

static void
patch_words(const uint8 *from, uint64 *values, int count, Widths widths)
{
	Patches patches;

	read_patches(from, count, widths, &patches);
	for (int i = 0; i < widths.patches; i++)
		values[Min(patches.positions[i], (uint32) count - 1)] += patches.highs[i] << widths.low;
}

void
patched_read64(const uint8 *from, uint64 *values, int count, uint64 base, Widths widths)
{
	unpack64(from, values, count, base, widths.low);
	if (widths.patches > 0)
		patch_words(from, values, count, widths);
}

void
patched_read_some(const uint8 *from, const uint32 *rows, int row_count, uint64 *values, int count,
				  uint64 base, Widths widths)
{
	for (int i = 0; i < row_count; i++)
		values[rows[i]] = base + unpack_one(from, rows[i], widths.low);
	if (widths.patches > 0)
		patch_words(from, values, count, widths);
}
