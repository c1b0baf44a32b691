/*
 * sorter.c
 *	  Sorts any number of cells, and rolls up those whose keys are equal, in bounded memory.
 *
 * Cells that agree in the sorted keys form a stretch.  Stretches that have ended are rolled up a
 * few thousand cells at a time, within the cache.  A long stretch is sorted in pieces, which are
 * spilled and then merged.  That is so even where memory would hold it, since a sort that outgrows
 * the cache costs more than a merge.
 */
#include "postgres.h"

#include "cubing/combiner.h"
#include "cubing/merge.h"
#include "cubing/rollup.h"
#include "cubing/sorter.h"
#include "cubing/joiner.h"

#define SEND_CELLS 4096

/* The part of the memory that is kept for merging. */
#define MERGE_PART 2

/* Memory allowing, a piece is this long, or as long as keeps the pieces this few. */
#define PIECE_CELLS (1 << 16)
#define FEW_PIECES 128
#define MAX_PIECE_CELLS (1 << 29)

struct Sorter
{
	MemoryContext context;
	int sorted_keys;
	size_t memory; /* besides the combiner's */
	int piece_cells;
	CellSink sink;
	void *receiver;

	Combiner *combiner;
	KeyJoiner *joiner; /* if there is one, all that follows has its keys */
	Rollup *rollup;
	CellBuffer *pending;
	List *spills; /* Runs of the stretch that the pending cells begin with */
};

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
	Run *run = run_create_scratch(NULL, cells->key_count, cells->layout);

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
	runs_merge(sorter->spills, sorter->memory / MERGE_PART, sorter->sink, sorter->receiver);
	sorter->spills = NIL;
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
add_pending(void *receiver, const Cells *cells)
{
	Sorter *sorter = receiver;

	if (sorter->joiner != NULL)
		cells = joiner_join(sorter->joiner, cells);
	buffer_append(sorter->pending, cells, 0, cells->count);

	int count = sorter->pending->cells.count;
	bool is_full = count >= sorter->piece_cells ||
				   pending_bytes(sorter) >= sorter->memory - sorter->memory / MERGE_PART;

	if (count < SEND_CELLS && !is_full)
		return;

	int ended = start_of_last_stretch(sorter);

	if (ended > 0)
		send_first(sorter, ended);
	else if (is_full)
		spill_first(sorter, count);
}

Sorter *
sorter_create(const Shape *shape, size_t memory, CellSink sink, void *receiver)
{
	MemoryContext context =
		AllocSetContextCreate(CurrentMemoryContext, "cuboid sorter", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(context);
	Sorter *sorter = palloc(sizeof(Sorter));
	Shape sorted = *shape;

	/* Joining pays where cells are spilled, and so moved several times. */
	bool may_spill = shape->cell_count > PIECE_CELLS && shape_bits(shape, shape->sorted_keys) == 0;
	KeyJoiner *joiner = may_spill ? joiner_create(shape, &sorted, sink, receiver) : NULL;

	Assert(shape->sorted_keys <= shape->key_count && shape->key_count <= MAX_KEYS);
	*sorter = (Sorter){
		.context = context,
		.sorted_keys = sorted.sorted_keys,
		.memory = memory / 2,
		.piece_cells = (int) Max(PIECE_CELLS, Min(MAX_PIECE_CELLS, shape->cell_count / FEW_PIECES)),
		.sink = joiner != NULL ? joiner_split : sink,
		.receiver = joiner != NULL ? joiner : receiver,
		.joiner = joiner,
		.combiner = combiner_create(shape, memory / 2, add_pending, sorter),
		.rollup = rollup_create(sorted.key_count, shape->layout),
		.pending = buffer_create(sorted.key_count, shape->layout)};
	MemoryContextSwitchTo(caller);
	return sorter;
}

void
sorter_add(void *receiver, const Cells *cells)
{
	Sorter *sorter = receiver;
	MemoryContext caller = MemoryContextSwitchTo(sorter->context);

	combiner_add(sorter->combiner, cells);
	MemoryContextSwitchTo(caller);
}

void
sorter_finish(Sorter *sorter)
{
	MemoryContext caller = MemoryContextSwitchTo(sorter->context);

	combiner_finish(sorter->combiner);
	send_first(sorter, sorter->pending->cells.count);
	Assert(sorter->spills == NIL && sorter->pending->cells.count == 0);
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(sorter->context);
}
