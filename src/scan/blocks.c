/*
 * blocks.c
 *	  The blocks of one stored cuboid that may have cells of interest.
 */
#include "postgres.h"

#include "base/compat.h"
#include "base/table.h"
#include "catalog/data_tables.h"
#include "model/stored_lookups.h"
#include "scan/blocks.h"
#include "scan/lookup.h"

BlockScan *
blocks_create(ScanContext *scan)
{
	BlockScan *blocks = palloc0(sizeof(BlockScan));

	blocks->scan = scan;
	blocks->places = palloc(scan_key_count(scan) * sizeof(int));
	blocks->unpacked = palloc(scan_key_count(scan) * sizeof(bool));
	blocks->codes = palloc0(scan_key_count(scan) * sizeof(uint32 *));
	for (int key = 0; key < scan_key_count(scan); key++)
		blocks->places[key] = key == UNMATCHED_KEY ? key : -1;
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

		if (place >= 0)
			code_set_meet(bound->set, least[place], greatest[place], count, wanted);
	}
}

static uint64
bounded_places(const BlockScan *blocks)
{
	uint64 places = 0;

	foreach_ptr(KeyBound, bound, blocks->bounds)
		if (blocks->places[bound->key] >= 0)
			places |= UINT64CONST(1) << blocks->places[bound->key];
	return places;
}

void
blocks_start(BlockScan *blocks, const StoredPart *part, List *bounds)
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
		blocks->readers[cuboid->layer] =
			layer_open(layer_table_for_reading(cube->store, cuboid->layer),
					   blocks->scan->node->state->es_snapshot);
	blocks->reader = blocks->readers[cuboid->layer];
	blocks->slices = part->slices;
	blocks->bounds = bounds;
	layer_start(blocks->reader, &cuboid->tree, key_count, &cube->model->layout, test_summaries,
				blocks);
	layer_test_only(blocks->reader, bounded_places(blocks));
}

bool
blocks_key_is_constant(const BlockScan *blocks, int key)
{
	return blocks->places[key] >= 0 && blocks->block->keys[blocks->places[key]].span == 0;
}

Overlap
blocks_overlap(const BlockScan *blocks, int key, const CodeSet *set)
{
	if (blocks->places[key] < 0)
		return OVERLAP_SOME;

	const Column *column = &blocks->block->keys[blocks->places[key]];

	return code_set_overlap(set, column->base, column->base + column->span);
}

/* A cuboid of one block has no summary above it. */
static bool
is_within_bounds(const BlockScan *blocks)
{
	foreach_ptr(KeyBound, bound, blocks->bounds)
		if (blocks_overlap(blocks, bound->key, bound->set) == OVERLAP_NONE)
			return false;
	return true;
}

bool
blocks_next(BlockScan *blocks)
{
	do
		blocks->block = layer_next(blocks->reader);
	while (blocks->block != NULL && !is_within_bounds(blocks));
	memset(blocks->unpacked, false, scan_key_count(blocks->scan));
	return blocks->block != NULL;
}

static void
derive_codes(BlockScan *blocks, int attribute, uint32 *codes)
{
	const Model *model = blocks->scan->cube->model;
	int source = attribute_lookup(model, attribute);
	const uint32 *column = lookup_column(blocks->scan, attribute);
	uint32 *hosts[MAX_DIMENSIONS];
	int host_count = 0;

	foreach_int(host, model->sources[source].hosts)
		hosts[host_count++] = blocks_codes(blocks, dimension_key(host));
	lookup_rows(blocks->scan, source, hosts, blocks->block->count, codes);
	for (int i = 0; i < blocks->block->count; i++)
		codes[i] = column[codes[i]];
}

static void
derive_periods(BlockScan *blocks, int time, uint32 *periods)
{
	foreach_ptr(TimeSlice, slice, blocks->slices)
		if (slice->periods->time == time)
			slice_periods(slice, blocks_codes(blocks, dimension_key(slice->dimension)),
						  blocks->block->count, periods);
}

/* So cells and logged rows that the query cannot tell apart have the same key. */
static void
keep_wanted_lookups(const BlockScan *blocks, uint32 *unmatched)
{
	SourceSet wanted = blocks->scan->request->sources & ~REMOVED_CELL;

	for (int i = 0; i < blocks->block->count; i++)
		unmatched[i] &= wanted;
}

uint32 *
blocks_codes(BlockScan *blocks, int key)
{
	if (blocks->unpacked[key])
		return blocks->codes[key];
	if (blocks->codes[key] == NULL)
		blocks->codes[key] = palloc(BATCH_CELLS * sizeof(uint32));
	if (key_time(blocks->scan, key) >= 0)
		derive_periods(blocks, key_time(blocks->scan, key), blocks->codes[key]);
	else if (blocks->places[key] < 0)
		derive_codes(blocks, key_dimension(key), blocks->codes[key]);
	else
		column_read_keys(&blocks->block->keys[blocks->places[key]], blocks->block->count,
						 blocks->codes[key]);
	if (key == UNMATCHED_KEY)
		keep_wanted_lookups(blocks, blocks->codes[key]);
	blocks->unpacked[key] = true;
	return blocks->codes[key];
}

void
blocks_end(BlockScan *blocks)
{
	for (size_t layer = 0; layer < lengthof(blocks->readers); layer++)
		if (blocks->readers[layer] != NULL)
			layer_close(blocks->readers[layer]);
}

int
blocks_split_removed(const BlockScan *blocks, uint32 *rows, int *count, uint32 *removed)
{
	uint32 first_keys[BATCH_CELLS];
	int removed_count = 0;
	int kept = 0;

	column_read_keys(&blocks->block->keys[UNMATCHED_KEY], blocks->block->count, first_keys);
	for (int i = 0; i < *count; i++)
	{
		if (first_keys[rows[i]] & REMOVED_CELL)
			removed[removed_count++] = rows[i];
		else
			rows[kept++] = rows[i];
	}
	*count = kept;
	return removed_count;
}
