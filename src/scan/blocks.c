/*
 * blocks.c
 *	  The blocks of one stored cuboid that may have cells of interest.
 */
#include "postgres.h"

#include "base/compat.h"
#include "base/table.h"
#include "catalog/data_tables.h"
#include "scan/blocks.h"

BlockScan *
blocks_create(const ScanContext *scan)
{
	BlockScan *blocks = palloc0(sizeof(BlockScan));

	blocks->scan = scan;
	return blocks;
}

static void
test_summaries(void *argument, uint32 *const *least, uint32 *const *greatest, int count,
			   bool *wanted)
{
	const BlockScan *blocks = argument;

	foreach_ptr(KeyBound, bound, blocks->bounds)
	{
		int place = blocks->places[bound->key];

		for (int i = 0; i < count && place >= 0; i++)
			wanted[i] = wanted[i] && code_set_overlap(bound->set, least[place][i],
													  greatest[place][i]) != OVERLAP_NONE;
	}
}

void
blocks_start(BlockScan *blocks, const Part *part, List *bounds)
{
	const Cube *cube = blocks->scan->cube;
	const StoredCuboid *cuboid = part->cuboid;
	int dimension_count = cube->model->dimension_count;
	int key_count = UNMATCHED_KEY + 1;

	for (int i = 0; i < dimension_count; i++)
	{
		int dimension = (int) part->segment->key_order[i];

		blocks->places[dimension_key(dimension)] =
			(cuboid->id & dimension_bit(dimension, dimension_count)) ? key_count++ : -1;
	}
	if (blocks->readers[cuboid->layer] == NULL)
		blocks->readers[cuboid->layer] = layer_open(
			own_table_open(DATA_SCHEMA, layer_table_name(cube, cuboid->layer), AccessShareLock),
			blocks->scan->node->state->es_snapshot);
	blocks->reader = blocks->readers[cuboid->layer];
	blocks->bounds = bounds;
	layer_start(blocks->reader, &cuboid->tree, key_count, &cube->model->layout, test_summaries,
				blocks);
}

Overlap
blocks_overlap(const BlockScan *blocks, int key, const CodeSet *set)
{
	const Column *column = &blocks->block->keys[blocks->places[key]];

	return code_set_overlap(set, column->base, column->base + column->span);
}

/* A cuboid of one block has no summary above it. */
static bool
is_within_bounds(const BlockScan *blocks)
{
	foreach_ptr(KeyBound, bound, blocks->bounds)
		if (blocks->places[bound->key] >= 0 &&
			blocks_overlap(blocks, bound->key, bound->set) == OVERLAP_NONE)
			return false;
	return true;
}

bool
blocks_next(BlockScan *blocks)
{
	do
		blocks->block = layer_next(blocks->reader);
	while (blocks->block != NULL && !is_within_bounds(blocks));
	blocks->unpacked = 0;
	return blocks->block != NULL;
}

uint32 *
blocks_codes(BlockScan *blocks, int key)
{
	if (blocks->codes[key] == NULL)
		blocks->codes[key] = palloc(BATCH_CELLS * sizeof(uint32));
	if ((blocks->unpacked & UINT64CONST(1) << key) == 0)
		column_read_keys(&blocks->block->keys[blocks->places[key]], blocks->block->count,
						 blocks->codes[key]);
	blocks->unpacked |= UINT64CONST(1) << key;
	return blocks->codes[key];
}

void
blocks_end(BlockScan *blocks)
{
	for (size_t layer = 0; layer < lengthof(blocks->readers); layer++)
		if (blocks->readers[layer] != NULL)
			layer_close(blocks->readers[layer]);
}
