/*
 * totals.c
 *	  Cells or rows summed up by their keys, within work_mem.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "base/simd.h"
#include "measure/distinct.h"
#include "measure/slot.h"
#include "scan/totals.h"

Totals *
totals_create(const SlotLayout *layout, int key_count, const uint64 *limits, double lookups)
{
	Totals *totals = palloc0(sizeof(Totals));

	totals->context = CurrentMemoryContext;
	totals->groups = groups_create(key_count, limits, lookups);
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

#ifdef AVX2_KERNELS
AVX2_FUNCTION int
sum_avx2(const uint64 *words, const uint32 *rows, int count, uint64 *sum)
{
	__m256i sums = _mm256_setzero_si256();
	uint64 lanes[4];
	int i = 0;

	for (; i + 4 <= count; i += 4)
		sums = _mm256_add_epi64(
			sums, rows[i + 3] - rows[i] == 3
					  ? _mm256_loadu_si256((const void *) (words + rows[i]))
					  : _mm256_i32gather_epi64((const void *) words,
											   _mm_loadu_si128((const void *) (rows + i)),
											   sizeof(uint64)));
	_mm256_storeu_si256((void *) lanes, sums);
	*sum = lanes[0] + lanes[1] + lanes[2] + lanes[3];
	return i;
}
#endif

static uint64
sum_words(const uint64 *words, const uint32 *rows, int count)
{
	uint64 sum = 0;

	for (int i = done_by_avx2(sum_avx2(words, rows, count, &sum)); i < count; i++)
		sum += words[rows[i]];
	return sum;
}

static void
assign_groups(Totals *totals, const Cells *cells, const uint32 *rows, int count, uint32 *groups)
{
	groups_assign(totals->groups, cells->keys, rows, count, groups);
	if (totals->groups->capacity > totals->capacity)
		make_room(totals);
}

static uint64 *
slot_totals(Totals *totals, int slot)
{
	if (totals->words[slot] == NULL)
		totals->words[slot] =
			palloc_extended(totals->capacity * sizeof(uint64), MCXT_ALLOC_HUGE | MCXT_ALLOC_ZERO);
	return totals->words[slot];
}

static void
add_masked_sets(uint64 *sets, const uint32 *groups, const uint64 *words, const uint32 *rows,
				int count, const CodeBitmap *mask)
{
	for (int i = 0; i < count; i++)
		if (words[rows[i]] != 0)
			sets[groups[i]] = (uintptr_t) bitmap_merge(word_to_pointer(sets[groups[i]]),
													   word_to_state(words[rows[i]]), mask);
}

void
totals_add(Totals *totals, const Cells *cells, const uint32 *rows, int count, bool one_group)
{
	if (count == 0)
		return;

	MemoryContext caller = MemoryContextSwitchTo(totals->context);
	uint32 groups[BATCH_CELLS];

	assign_groups(totals, cells, rows, one_group ? 1 : count, groups);
	for (int i = 1; one_group && i < count; i++)
		groups[i] = groups[0];
	for (int slot = 0; slot < totals->layout->count; slot++)
	{
		const uint64 *words = cells->words[slot];

		if (words == NULL)
			continue;
		if (one_group && totals->layout->kinds[slot] == SLOT_ADD)
			slot_totals(totals, slot)[groups[0]] += sum_words(words, rows, count);
		else if (totals->masks != NULL && totals->masks[slot] != NULL)
			add_masked_sets(slot_totals(totals, slot), groups, words, rows, count,
							totals->masks[slot]);
		else
			slot_accumulate(totals->layout, slot, slot_totals(totals, slot), groups, words, rows,
							count);
	}
	MemoryContextSwitchTo(caller);
}

void
totals_subtract(Totals *totals, const Cells *cells, const uint32 *rows, int count, uint32 *groups)
{
	MemoryContext caller = MemoryContextSwitchTo(totals->context);

	assign_groups(totals, cells, rows, count, groups);
	for (int slot = 0; slot < totals->layout->count; slot++)
		if (cells->words[slot] != NULL && slot_subtracts(totals->layout, slot))
			slot_subtract(totals->layout, slot, slot_totals(totals, slot), groups,
						  cells->words[slot], rows, count);
	MemoryContextSwitchTo(caller);
}

double
totals_fill(const Totals *totals)
{
	return (double) MemoryContextMemAllocated(totals->context, true) /
		   (double) Min(get_hash_memory_limit(), MaxAllocSize);
}
