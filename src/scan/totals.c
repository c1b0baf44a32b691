/*
 * totals.c
 *	  Cells or rows summed up by their keys, within work_mem.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "scan/totals.h"

Totals *
totals_create(const SlotLayout *layout, int key_count, const uint64 *limits, double cells)
{
	Totals *totals = palloc0(sizeof(Totals));

	totals->context = CurrentMemoryContext;
	totals->groups = groups_create(key_count, limits, cells);
	totals->layout = layout;
	totals->words = palloc0(layout->count * sizeof(uint64 *));
	totals->capacity = totals->groups->capacity;
	return totals;
}

static void
make_room(Totals *totals)
{
	uint32 capacity = totals->groups->capacity;

	for (int slot = 0; slot < totals->layout->count; slot++)
	{
		if (totals->words[slot] == NULL)
			continue;
		totals->words[slot] = repalloc_huge(totals->words[slot], capacity * sizeof(uint64));
		memset(totals->words[slot] + totals->capacity, 0,
			   (capacity - totals->capacity) * sizeof(uint64));
	}
	totals->capacity = capacity;
}

void
totals_add(Totals *totals, const Cells *cells, const uint32 *rows, int count)
{
	MemoryContext caller = MemoryContextSwitchTo(totals->context);
	uint32 groups[BATCH_CELLS];

	groups_assign(totals->groups, cells->keys, rows, count, groups);
	if (totals->groups->capacity > totals->capacity)
		make_room(totals);
	for (int slot = 0; slot < totals->layout->count; slot++)
	{
		if (cells->words[slot] == NULL)
			continue;
		if (totals->words[slot] == NULL)
			totals->words[slot] = palloc_extended(totals->capacity * sizeof(uint64),
												  MCXT_ALLOC_HUGE | MCXT_ALLOC_ZERO);
		totals->state_bytes += slot_accumulate(totals->layout, slot, totals->words[slot], groups,
											   cells->words[slot], rows, count);
	}
	MemoryContextSwitchTo(caller);
}

/* Accumulators may hold memory that no context knows of, but no more than they have taken in. */
bool
totals_are_full(const Totals *totals)
{
	return MemoryContextMemAllocated(totals->context, true) + totals->state_bytes >
		   Min(get_hash_memory_limit(), MaxAllocSize);
}
