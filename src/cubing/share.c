/*
 * share.c
 *	  Dividing cells among workers by ranges of their keys.
 *
 * The ranges are of as many first keys as fit in a word, so they divide the cells of a frequent
 * first key too.
 */
#include "postgres.h"

#include "base/radix.h"
#include "cubing/share.h"

/* Of the cells that are offered as a sample, one in this many is taken. */
#define SAMPLE_STEP 16

struct Share
{
	Shape leading; /* the keys that count */
	CellSink sink;
	void *receiver;

	uint64 *sample;
	int sample_count;
	uint64 first;
	uint64 end;

	CellBuffer *own;
	uint64 keys[BATCH_CELLS];
	uint32 rows[BATCH_CELLS];
};

Share *
share_create(const Shape *shape, CellSink sink, void *receiver)
{
	Share *share = palloc0(sizeof(Share));
	Shape *leading = &share->leading;

	*leading = *shape;
	while (shape_bits(leading, leading->key_count) >= 64)
		leading->key_count--;
	share->sink = sink;
	share->receiver = receiver;
	share->sample = palloc(0);
	share->own = buffer_create(shape->key_count, shape->layout);
	buffer_reserve(share->own, BATCH_CELLS);
	return share;
}

void
share_sample(void *receiver, const Cells *cells)
{
	Share *share = receiver;

	Assert(cells->count <= BATCH_CELLS);
	share->sample = repalloc(share->sample, (share->sample_count + BATCH_CELLS) * sizeof(uint64));
	shape_pack(&share->leading, cells, share->keys);
	for (int i = 0; i < cells->count; i += SAMPLE_STEP)
		share->sample[share->sample_count++] = share->keys[i];
}

void
share_choose(Share *share, int number, int count)
{
	int64 size = share->sample_count;

	Assert(size > 0 && number >= 0 && number < count);
	radix_sort(share->sample, palloc(size * sizeof(uint64)), (int) size, 0, 64);
	share->first = number == 0 ? 0 : share->sample[size * number / count];
	share->end = number + 1 == count ? PG_UINT64_MAX : share->sample[size * (number + 1) / count];
}

void
share_filter(void *receiver, const Cells *cells)
{
	Share *share = receiver;
	Cells *own = &share->own->cells;
	const uint32 *rows = share->rows;
	int count = 0;

	Assert(cells->count <= BATCH_CELLS && share->first <= share->end);
	shape_pack(&share->leading, cells, share->keys);
	for (int i = 0; i < cells->count; i++)
	{
		share->rows[count] = i;
		count += share->keys[i] - share->first < share->end - share->first;
	}
	if (count == 0)
		return;
	for (int key = 0; key < cells->key_count; key++)
		gather_keys(cells->keys[key], rows, count, own->keys[key]);
	for (int slot = 0; slot < cells->layout->count; slot++)
	{
		const uint64 *from = cells->words[slot];

		if (from == NULL && own->words[slot] == NULL)
			continue;

		uint64 *to = buffer_words(share->own, slot);

		for (int i = 0; i < count; i++)
			to[i] = from == NULL ? 0 : from[rows[i]];
	}
	own->count = count;
	share->sink(share->receiver, own);
}
