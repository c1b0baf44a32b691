/*
 * share.c
 *	  Dividing cells among workers by ranges of their keys.
 *
 * The ranges are of as many first keys as it takes to divide the sample evenly, up to a word.  So
 * they divide the cells of a frequent first key too.
 */
#include "postgres.h"

#include "base/radix.h"
#include "cubing/share.h"

/* A range may be off by this part of its cells, for the sake of fewer keys. */
#define TOLERANCE 64

struct Share
{
	Shape leading; /* the keys that count */

	uint64 *sample;
	int sample_count;
	uint64 first;
	uint64 end;

	uint64 keys[BATCH_CELLS];
};

Share *
share_create(const Shape *shape)
{
	Share *share = palloc0(sizeof(Share));
	Shape *leading = &share->leading;

	*leading = *shape;
	while (shape_bits(leading, leading->key_count) >= 64)
		leading->key_count--;
	share->sample = palloc(0);
	return share;
}

void
share_sample(void *receiver, const Cells *cells)
{
	Share *share = receiver;

	Assert(cells->count <= BATCH_CELLS);
	share->sample = repalloc_huge(share->sample,
								  (size_t) (share->sample_count + cells->count) * sizeof(uint64));
	shape_pack(&share->leading, cells, share->sample + share->sample_count);
	share->sample_count += cells->count;
}

/* Whether the bounds of the ranges would be much the same without so many last bits. */
static bool
divides_evenly(const Share *share, int count, int dropped_bits)
{
	int64 size = share->sample_count;

	for (int number = 1; number < count; number++)
	{
		int64 bound = size * number / count;

		if (share->sample[bound] >> dropped_bits ==
			share->sample[bound - size / count / TOLERANCE] >> dropped_bits)
			return false;
	}
	return true;
}

int
share_choose(Share *share, int number, int count)
{
	int64 size = share->sample_count;
	Shape *leading = &share->leading;
	int dropped = 0;

	Assert(size > 0 && number >= 0 && number < count);
	radix_sort(share->sample, palloc_extended(size * sizeof(uint64), MCXT_ALLOC_HUGE), (int) size,
			   0, 64);
	while (leading->key_count > 1 &&
		   divides_evenly(share, count, dropped + leading->key_bits[leading->key_count - 1]))
		dropped += leading->key_bits[--leading->key_count];
	share->first = number == 0 ? 0 : share->sample[size * number / count] >> dropped;
	share->end =
		number + 1 == count ? PG_UINT64_MAX : share->sample[size * (number + 1) / count] >> dropped;
	return leading->key_count;
}

int
share_select(Share *share, const Cells *cells, uint32 *rows)
{
	uint64 first = share->first;
	uint64 length = share->end - first;
	int count = 0;

	Assert(cells->count <= BATCH_CELLS && share->first <= share->end);
	shape_pack(&share->leading, cells, share->keys);
	for (int i = 0, all = cells->count; i < all; i++)
	{
		rows[count] = i;
		count += share->keys[i] - first < length;
	}
	return count;
}
