/*
 * radix.c
 *	  Sorting 64-bit items by some of their bits.
 *
 * An array that is too large for the cache is first divided by its highest digit.  The parts are
 * sorted from their lowest digit up, which takes no branch that depends on the data.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "port/pg_bitutils.h"

#include "base/radix.h"

#define FEW_ITEMS 24
#define CACHED_ITEMS 65536
#define MAX_DIGIT_BITS 11

static void
insertion_sort(uint64 *items, int count)
{
	for (int i = 1; i < count; i++)
	{
		uint64 item = items[i];
		int to = i;

		for (; to > 0 && items[to - 1] > item; to--)
			items[to] = items[to - 1];
		items[to] = item;
	}
}

/* A counting sort by one digit, which leaves in "ends" where each of its values ends. */
static void
distribute(const uint64 *from, uint64 *to, int count, int shift, int bits, uint32 *ends)
{
	uint32 mask = (1U << bits) - 1;
	uint32 total = 0;

	memset(ends, 0, sizeof(uint32) << bits);
	for (int i = 0; i < count; i++)
		ends[from[i] >> shift & mask]++;
	for (uint32 digit = 0; digit <= mask; digit++)
	{
		uint32 size = ends[digit];

		ends[digit] = total;
		total += size;
	}
	for (int i = 0; i < count; i++)
		to[ends[from[i] >> shift & mask]++] = from[i];
}

static void
sort_from_lowest(uint64 *items, uint64 *spare, int count, int shift, int width)
{
	int most_bits = Min(MAX_DIGIT_BITS, pg_leftmost_one_pos32(count) + 1);
	uint32 ends[1 << MAX_DIGIT_BITS];
	uint64 *from = items;
	uint64 *to = spare;

	for (int passes = (width + most_bits - 1) / most_bits; passes > 0; passes--)
	{
		int bits = width / passes;
		uint64 *sorted = to;

		distribute(from, to, count, shift, bits, ends);
		to = from;
		from = sorted;
		shift += bits;
		width -= bits;
	}
	if (from != items)
		memcpy(items, from, count * sizeof(uint64));
}

static void
sort_from_highest(uint64 *items, uint64 *spare, int count, int shift, int width)
{
	uint32 ends[1 << MAX_DIGIT_BITS];
	int rest = width - MAX_DIGIT_BITS;
	uint32 start = 0;

	distribute(items, spare, count, shift + rest, MAX_DIGIT_BITS, ends);
	for (size_t digit = 0; digit < lengthof(ends); start = ends[digit++])
	{
		CHECK_FOR_INTERRUPTS();
		radix_sort(spare + start, items + start, (int) (ends[digit] - start), shift, rest);
		memcpy(items + start, spare + start, (ends[digit] - start) * sizeof(uint64));
	}
}

void
radix_sort(uint64 *items, uint64 *spare, int count, int shift, int width)
{
	Assert(shift >= 0 && width >= 0 && shift + width <= 64);
	if (count <= FEW_ITEMS)
		insertion_sort(items, count);
	else if (count <= CACHED_ITEMS || width <= MAX_DIGIT_BITS)
		sort_from_lowest(items, spare, count, shift, width);
	else
		sort_from_highest(items, spare, count, shift, width);
}
