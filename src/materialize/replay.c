/*
 * replay.c
 *	  The cells of a segment's corrections, from the newest to the oldest, with true sets.
 */
#include "postgres.h"

#include "utils/memutils.h"

#include "base/compat.h"
#include "materialize/readback.h"
#include "materialize/replay.h"
#include "measure/distinct.h"
#include "measure/slot.h"
#include "materialize/cuboid_keys.h"

struct Replay
{
	const Store *store;
	const SlotLayout *layout;
	const int64 *key_order;
	Snapshot snapshot;
	CellSink sink;
	void *receiver;
	MemoryContext context;
	MemoryContext batch_context;

	/* By slot. */
	CodeBitmap **masks;
	CodeBitmap **left; /* in the current piece */
};

Replay *
replay_create(const Store *store, const int64 *key_order, Snapshot snapshot, CellSink sink,
			  void *receiver)
{
	Replay *replay = palloc(sizeof(Replay));
	const SlotLayout *layout = &store->model->layout;

	*replay = (Replay){
		store,
		layout,
		key_order,
		snapshot,
		sink,
		receiver,
		CurrentMemoryContext,
		AllocSetContextCreate(CurrentMemoryContext, "cuboid replay", ALLOCSET_DEFAULT_SIZES),
		palloc0(layout->count * sizeof(CodeBitmap *)),
		palloc0(layout->count * sizeof(CodeBitmap *))};
	return replay;
}

static inline bool
is_removed(const Cells *cells, int cell)
{
	return (cells->keys[UNMATCHED_KEY][cell] & REMOVED_CELL) != 0;
}

static uint64 *
masked_words(const Replay *replay, const Cells *cells, int slot, Arena *states)
{
	uint64 *words = palloc(cells->count * sizeof(uint64));
	StringInfoData state;

	initStringInfo(&state);
	for (int cell = 0; cell < cells->count; cell++)
	{
		words[cell] = cells->words[slot][cell];
		if (words[cell] == 0 || is_removed(cells, cell))
			continue;
		resetStringInfo(&state);
		distinct_measure.save(replay->layout->owners[slot],
							  bitmap_merge(NULL, word_to_state(words[cell]), replay->masks[slot]),
							  &state);
		words[cell] = word_from_state(bytes_of(state.data, state.len), states);
	}
	return words;
}

void
replay_cells(void *argument, const Cells *cells)
{
	Replay *replay = argument;
	MemoryContext caller = MemoryContextSwitchTo(replay->batch_context);
	Arena states = arena_in(replay->batch_context);
	Cells sent = *cells;

	sent.words = palloc(replay->layout->count * sizeof(uint64 *));
	for (int slot = 0; slot < replay->layout->count; slot++)
	{
		sent.words[slot] = cells->words[slot];
		if (cells->words[slot] == NULL || !slot_holds_sets(replay->layout, slot))
			continue;
		if (replay->masks[slot] != NULL)
			sent.words[slot] = masked_words(replay, cells, slot, &states);
		MemoryContextSwitchTo(replay->context);
		for (int cell = 0; cell < cells->count; cell++)
			if (is_removed(cells, cell) && cells->words[slot][cell] != 0)
				replay->left[slot] =
					bitmap_merge(replay->left[slot], word_to_state(cells->words[slot][cell]), NULL);
		MemoryContextSwitchTo(replay->batch_context);
	}
	MemoryContextSwitchTo(caller);
	replay->sink(replay->receiver, &sent);
	MemoryContextReset(replay->batch_context);
}

void
replay_end_piece(Replay *replay, uint64 lost_sets)
{
	for (int slot = 0; slot < replay->layout->count; slot++)
	{
		if (replay->left[slot] != NULL && !(lost_sets & set_bit_of(replay->layout->owners[slot])))
			replay->masks[slot] = mask_add(replay->masks[slot], replay->left[slot]);
		replay->left[slot] = NULL;
	}
}

void
replay_stored(Replay *replay, const Segment *piece, uint64 lost_sets)
{
	const StoredCuboid *base = &piece->cuboids[0];
	int keys[MAX_DIMENSIONS + 1];
	int count = inherited_keys(piece, base->id, base->id, replay->key_order, keys);

	stored_cuboid_send(replay->store, base, replay->snapshot, keys, count, replay_cells, replay);
	replay_end_piece(replay, lost_sets);
}
