/*
 * sorter.c
 *	  Sorts any number of cells, and rolls up those whose keys are equal, in bounded memory.
 *
 * Cells that agree in the sorted keys form a stretch.  Stretches that have ended are rolled up a
 * few thousand cells at a time, within the cache.  Only a long stretch gathers in memory: it is
 * rolled up in place for as long as that shrinks it, and spills when it outgrows its allowance.
 */
#include "postgres.h"

#include "cubing/merge.h"
#include "cubing/rollup.h"
#include "cubing/sorter.h"

#define SEND_CELLS 4096
#define SHRINK_CELLS 65536

/* Shrinking is worth its cost if it leaves no more than one cell in this many. */
#define SHRINK_FACTOR 4

/* Keeps row numbers within an int. */
#define MAX_PENDING_CELLS (1 << 29)

struct Sorter
{
	MemoryContext context;
	int sorted_keys;
	size_t memory;
	CellSink sink;
	void *receiver;

	Rollup *rollup;
	CellBuffer *pending;
	int64 shrink_at;
	List *spills; /* Runs of the stretch that the pending cells begin with */
};

Sorter *
sorter_create(int key_count, const SlotLayout *layout, int sorted_keys, size_t memory,
			  CellSink sink, void *receiver)
{
	MemoryContext context =
		AllocSetContextCreate(CurrentMemoryContext, "cuboid sorter", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(context);
	Sorter *sorter = palloc(sizeof(Sorter));

	*sorter = (Sorter){.context = context,
					   .sorted_keys = sorted_keys,
					   .memory = memory,
					   .sink = sink,
					   .receiver = receiver,
					   .rollup = rollup_create(key_count, layout),
					   .pending = buffer_create(key_count, layout),
					   .shrink_at = SHRINK_CELLS};
	MemoryContextSwitchTo(caller);
	return sorter;
}

static void
roll_up_first(Sorter *sorter, int count, CellSink sink, void *receiver)
{
	rollup_cells(sorter->rollup, &sorter->pending->cells, count, sorter->sorted_keys, sink,
				 receiver);
	buffer_remove_first(sorter->pending, count);
}

static void
spill_first(Sorter *sorter, int count)
{
	const Cells *cells = &sorter->pending->cells;
	Run *run = run_create(cells->key_count, cells->layout);

	roll_up_first(sorter, count, run_add, run);
	run_rewind(run);
	sorter->spills = lappend(sorter->spills, run);
}

/* No cell is still to come for the stretches of these. */
static void
send_first(Sorter *sorter, int count)
{
	if (sorter->spills == NIL)
	{
		roll_up_first(sorter, count, sorter->sink, sorter->receiver);
		return;
	}
	spill_first(sorter, count);
	runs_merge(sorter->spills, sorter->memory / 4, sorter->sink, sorter->receiver);
	sorter->spills = NIL;
}

static void
append_to_buffer(void *buffer, const Cells *cells)
{
	buffer_append(buffer, cells, 0, cells->count);
}

static void
shrink(Sorter *sorter)
{
	const Cells *cells = &sorter->pending->cells;
	CellBuffer *shrunk = buffer_create(cells->key_count, cells->layout);
	int before = cells->count;

	roll_up_first(sorter, before, append_to_buffer, shrunk);
	append_to_buffer(sorter->pending, &shrunk->cells);
	buffer_free(shrunk);
	sorter->shrink_at = cells->count > before / SHRINK_FACTOR
							? PG_INT64_MAX
							: Max(SHRINK_CELLS, (int64) cells->count * 2 * SHRINK_FACTOR);
}

static int
start_of_last_stretch(const Sorter *sorter)
{
	const Cells *cells = &sorter->pending->cells;
	int low = 0;
	int high = cells->count - 1;

	while (low < high)
	{
		int middle = low + (high - low) / 2;

		if (cells_compare(cells, middle, cells, cells->count - 1, sorter->sorted_keys) < 0)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static size_t
pending_bytes(const Sorter *sorter)
{
	const CellBuffer *pending = sorter->pending;

	return pending->cells.count * (cells_width(&pending->cells) + ORDERING_CELL_BYTES) +
		   2 * pending->states.used;
}

static void
make_room(Sorter *sorter)
{
	const Cells *cells = &sorter->pending->cells;
	size_t allowance = sorter->memory / 4 * 3; /* the rest is for merging */

	if (cells->count < SEND_CELLS && pending_bytes(sorter) < allowance)
		return;

	int ended = start_of_last_stretch(sorter);

	if (ended > 0)
		send_first(sorter, ended);
	else if (pending_bytes(sorter) >= allowance || cells->count >= MAX_PENDING_CELLS)
		spill_first(sorter, cells->count);
	else if (cells->count >= sorter->shrink_at && pending_bytes(sorter) < allowance / 2)
		shrink(sorter);
}

void
sorter_add(void *receiver, const Cells *cells)
{
	Sorter *sorter = receiver;
	MemoryContext caller = MemoryContextSwitchTo(sorter->context);

	append_to_buffer(sorter->pending, cells);
	make_room(sorter);
	MemoryContextSwitchTo(caller);
}

void
sorter_finish(Sorter *sorter)
{
	MemoryContext caller = MemoryContextSwitchTo(sorter->context);

	send_first(sorter, sorter->pending->cells.count);
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(sorter->context);
}
