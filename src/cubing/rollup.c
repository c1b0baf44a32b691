/*
 * rollup.c
 *	  Sorting cells in memory, and making one cell of those whose keys are equal.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "cubing/rollup.h"

#define FEW_FOLLOWERS 256

struct Rollup
{
	Ordering ordering;
	CellBuffer *batch;
	MemoryContext accumulators;
	StringInfoData state;
	uint32 leaders[BATCH_CELLS]; /* a row of each group of the batch */

	/* The other rows, if they are few; otherwise the count is -1. */
	int follower_count;
	uint32 followers[FEW_FOLLOWERS];
	uint32 follower_groups[FEW_FOLLOWERS];
};

Rollup *
rollup_create(int key_count, const SlotLayout *layout)
{
	Rollup *rollup = palloc(sizeof(Rollup));

	rollup->ordering = (Ordering){0};
	rollup->batch = buffer_create(key_count, layout);
	rollup->accumulators =
		AllocSetContextCreate(CurrentMemoryContext, "cuboid accumulators", ALLOCSET_DEFAULT_SIZES);
	initStringInfo(&rollup->state);
	return rollup;
}

/* The state of one group.  One that has nothing to be merged with stays where it is. */
static uint64
merge_states(Rollup *rollup, const Measure *measure, const uint64 *words, const uint32 *rows,
			 uint32 count)
{
	while (count > 1 && words[rows[count - 1]] == 0)
		count--;
	if (count == 1)
		return words[rows[0]];

	MemoryContext caller = MemoryContextSwitchTo(rollup->accumulators);
	void *accumulator = NULL;

	for (uint32 i = 0; i < count; i++)
	{
		CHECK_FOR_INTERRUPTS();
		if (words[rows[i]] != 0)
			accumulator = measure->kind->merge(measure, accumulator, word_to_state(words[rows[i]]));
	}
	resetStringInfo(&rollup->state);
	measure->kind->save(measure, accumulator, &rollup->state);
	MemoryContextSwitchTo(caller);
	MemoryContextReset(rollup->accumulators);
	return word_from_state(bytes_of(rollup->state.data, rollup->state.len), &rollup->batch->states);
}

static void
roll_slot(Rollup *rollup, const Cells *cells, int slot, const uint32 *firsts, int count)
{
	const Ordering *ordering = &rollup->ordering;
	const uint64 *words = cells->words[slot];
	uint64 *totals = buffer_words(rollup->batch, slot);

	if (cells->layout->kinds[slot] == SLOT_STATE)
	{
		for (int i = 0; i < count; i++)
			totals[i] = merge_states(rollup, cells->layout->owners[slot], words,
									 ordering->rows + firsts[i], firsts[i + 1] - firsts[i]);
		return;
	}
	if (rollup->follower_count >= 0)
	{
		gather_words(words, rollup->leaders, count, totals);
		slot_accumulate(cells->layout, slot, totals, rollup->follower_groups, words,
						rollup->followers, rollup->follower_count);
		return;
	}
	memset(totals, 0, count * sizeof(uint64));
	slot_accumulate(cells->layout, slot, totals, ordering->groups + firsts[0], words,
					ordering->rows + firsts[0], (int) (firsts[count] - firsts[0]));
}

static void
list_followers(Rollup *rollup, const uint32 *firsts, int count)
{
	int wanted = (int) (firsts[count] - firsts[0]) - count;

	rollup->follower_count = wanted > FEW_FOLLOWERS ? -1 : 0;
	for (int group = 0; wanted <= FEW_FOLLOWERS && rollup->follower_count < wanted; group++)
		for (uint32 i = firsts[group] + 1; i < firsts[group + 1]; i++)
		{
			rollup->followers[rollup->follower_count] = rollup->ordering.rows[i];
			rollup->follower_groups[rollup->follower_count++] = group;
		}
}

static void
fill_batch(Rollup *rollup, const Cells *cells, const uint32 *firsts, int count)
{
	Cells *batch = &rollup->batch->cells;

	batch->count = 0;
	buffer_reserve(rollup->batch, count);
	gather_keys(rollup->ordering.rows, firsts, count, rollup->leaders);
	list_followers(rollup, firsts, count);
	for (int key = 0; key < cells->key_count; key++)
		gather_keys(cells->keys[key], rollup->leaders, count, batch->keys[key]);
	for (int slot = 0; slot < cells->layout->count; slot++)
		if (cells->words[slot] != NULL)
			roll_slot(rollup, cells, slot, firsts, count);
		else if (batch->words[slot] != NULL)
			memset(batch->words[slot], 0, count * sizeof(uint64));
	batch->count = count;
}

void
rollup_cells(Rollup *rollup, const Cells *cells, int count, int sorted_keys, CellSink sink,
			 void *receiver)
{
	Ordering *ordering = &rollup->ordering;

	Assert(count <= cells->count && sorted_keys <= cells->key_count);
	if (count == 0)
		return;

	MemoryContext caller = MemoryContextSwitchTo(GetMemoryChunkContext(rollup));

	ordering_compute(ordering, cells, count, sorted_keys);
	MemoryContextSwitchTo(caller);
	for (int first = 0; first < ordering->group_count; first += BATCH_CELLS)
	{
		CHECK_FOR_INTERRUPTS();
		fill_batch(rollup, cells, ordering->firsts + first,
				   Min(ordering->group_count - first, BATCH_CELLS));
		sink(receiver, &rollup->batch->cells);
		arena_free(&rollup->batch->states);
	}
}
