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
	LayerReader *reader = layer_open(layer_table_for_reading(store, stored->layer), snapshot);
	SegmentReading reading;

	segment_reading_begin(&reading, store, stored->tree.segment);
	layer_start(reader, &stored->tree, run->key_count, run->layout, NULL, NULL);
	layer_copy(reader, run);
	layer_close(reader);
	segment_reading_end(&reading);
	return run_park(run);
}
