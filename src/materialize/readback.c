/*
 * readback.c
 *	  Reading back the whole of a stored cuboid.
 */
#include "postgres.h"

#include "utils/memutils.h"

#include "base/table.h"
#include "materialize/readback.h"
#include "catalog/data_tables.h"

int64
stored_cuboid_send(const Store *store, const StoredCuboid *stored, Snapshot snapshot,
				   const int *keys, int key_count, CellSink sink, void *receiver)
{
	const SlotLayout *layout = &store->model->layout;
	CellBuffer *cells = buffer_create(key_count, layout);
	LayerReader *reader = layer_open(layer_table_for_reading(store, stored->layer), snapshot);
	MemoryContext states =
		AllocSetContextCreate(CurrentMemoryContext, "cuboid states", ALLOCSET_DEFAULT_SIZES);
	int64 count = 0;
	SegmentReading reading;

	segment_reading_begin(&reading, store, stored->tree.segment);
	layer_start(reader, &stored->tree, cuboid_width(stored->id) + 1, layout, NULL, NULL);
	for (const CellBlock *block; (block = layer_next(reader)) != NULL; MemoryContextReset(states))
	{
		MemoryContext caller = MemoryContextSwitchTo(states);

		block_read(block, layer_states(reader, 0, -1), keys, cells);
		MemoryContextSwitchTo(caller);
		sink(receiver, &cells->cells);
		count += block->count;
	}
	layer_close(reader);
	segment_reading_end(&reading);
	buffer_free(cells);
	MemoryContextDelete(states);
	return count;
}

ParkedRun
stored_cuboid_park(const Store *store, const StoredCuboid *stored, Snapshot snapshot,
				   FileSet *files)
{
	Run *run = run_create(files, cuboid_width(stored->id) + 1, &store->model->layout);

	stored_cuboid_send(store, stored, snapshot, NULL, run->key_count, run_add, run);
	return run_park(run);
}

int
inherited_keys(const Segment *segment, CuboidId parent, CuboidId child, const int64 *key_order,
			   int *keys)
{
	int count = 0;

	keys[count++] = UNMATCHED_KEY;
	for (int i = 0; i < segment->dimension_count; i++)
		if (child & dimension_bit((int) key_order[i], segment->dimension_count))
			keys[count++] = segment_key_of(segment, parent, (int) key_order[i]);
	return count;
}

KeySet
inherited_key_set(const Segment *segment, CuboidId parent, CuboidId child)
{
	int positions[MAX_DIMENSIONS + 1];
	int count = inherited_keys(segment, parent, child, segment->key_order, positions);
	KeySet keys = 0;

	for (int i = 0; i < count; i++)
		keys |= (KeySet) 1 << positions[i];
	return keys;
}
