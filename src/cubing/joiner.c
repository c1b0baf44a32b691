/*
 * joiner.c
 *	  Many narrow keys as a few wide ones that sort alike, so that there are fewer columns to move.
 */
#include "postgres.h"

#include "base/simd.h"
#include "cubing/joiner.h"

struct KeyJoiner
{
	Shape shape;
	uint8 columns[MAX_KEYS]; /* by key: the joined key that has it */
	uint8 shifts[MAX_KEYS];
	Cells joined;
	Cells split;
	CellSink sink;
	void *receiver;
};

static Cells
cells_with_keys(int key_count, const SlotLayout *layout)
{
	CellBuffer *buffer = buffer_create(key_count, layout);

	buffer_reserve(buffer, BATCH_CELLS);
	return buffer->cells;
}

KeyJoiner *
joiner_create(const Shape *shape, Shape *joined, CellSink sink, void *receiver)
{
	KeyJoiner joiner = {.shape = *shape, .sink = sink, .receiver = receiver};
	Shape result = {.layout = shape->layout, .cell_count = shape->cell_count};

	for (int key = 0; key < shape->key_count; key++)
	{
		if (key == 0 || key == shape->sorted_keys ||
			result.key_bits[result.key_count - 1] + shape->key_bits[key] > 32)
			result.key_count++;
		joiner.columns[key] = result.key_count - 1;
		joiner.shifts[key] = result.key_bits[result.key_count - 1] += shape->key_bits[key];
		if (key < shape->sorted_keys)
			result.sorted_keys = result.key_count;
	}
	if (shape->key_count == 0 || 2 * result.key_count > shape->key_count)
		return NULL;
	for (int key = 0; key < shape->key_count; key++)
		joiner.shifts[key] = (result.key_bits[joiner.columns[key]] - joiner.shifts[key]) % 32;
	joiner.joined = cells_with_keys(result.key_count, shape->layout);
	joiner.split = cells_with_keys(shape->key_count, shape->layout);
	*joined = result;
	return memcpy(palloc(sizeof(KeyJoiner)), &joiner, sizeof(KeyJoiner));
}

VECTORIZED static void
insert_bits(const uint32 *from, int count, int shift, uint32 *restrict to)
{
	for (int i = 0; i < count; i++)
		to[i] |= from[i] << shift;
}

const Cells *
joiner_join(KeyJoiner *joiner, const Cells *cells)
{
	Cells *joined = &joiner->joined;

	Assert(cells->count <= BATCH_CELLS && cells->key_count == joiner->shape.key_count);
	joined->count = cells->count;
	joined->words = cells->words;
	for (int column = 0; column < joined->key_count; column++)
		memset(joined->keys[column], 0, cells->count * sizeof(uint32));
	for (int key = 0; key < cells->key_count; key++)
		if (joiner->shape.key_bits[key] > 0)
			insert_bits(cells->keys[key], cells->count, joiner->shifts[key],
						joined->keys[joiner->columns[key]]);
	return joined;
}

VECTORIZED static void
extract_bits(const uint32 *from, int count, int shift, int bits, uint32 *restrict to)
{
	uint32 mask = (UINT64CONST(1) << bits) - 1;

	for (int i = 0; i < count; i++)
		to[i] = from[i] >> shift & mask;
}

void
joiner_split(void *receiver, const Cells *cells)
{
	KeyJoiner *joiner = receiver;
	Cells *split = &joiner->split;

	Assert(cells->count <= BATCH_CELLS);
	split->count = cells->count;
	split->words = cells->words;
	for (int key = 0; key < split->key_count; key++)
		extract_bits(cells->keys[joiner->columns[key]], cells->count, joiner->shifts[key],
					 joiner->shape.key_bits[key], split->keys[key]);
	joiner->sink(joiner->receiver, split);
}
