/*
 * totals.c
 *	  Cells or rows summed up by their keys, within work_mem.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "base/simd.h"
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

void
totals_add(Totals *totals, const Cells *cells, const uint32 *rows, int count, bool one_group)
{
	MemoryContext caller = MemoryContextSwitchTo(totals->context);
	uint32 groups[BATCH_CELLS];

	groups_assign(totals->groups, cells->keys, rows, one_group ? 1 : count, groups);
	for (int i = 1; one_group && i < count; i++)
		groups[i] = groups[0];
	if (totals->groups->capacity > totals->capacity)
		make_room(totals);
	for (int slot = 0; slot < totals->layout->count; slot++)
	{
		if (cells->words[slot] == NULL)
			continue;
		if (totals->words[slot] == NULL)
			totals->words[slot] = palloc_extended(totals->capacity * sizeof(uint64),
												  MCXT_ALLOC_HUGE | MCXT_ALLOC_ZERO);
		if (one_group && totals->layout->kinds[slot] == SLOT_ADD)
			totals->words[slot][groups[0]] += sum_words(cells->words[slot], rows, count);
		else
			slot_accumulate(totals->layout, slot, totals->words[slot], groups, cells->words[slot],
							rows, count);
	}
	MemoryContextSwitchTo(caller);
}

bool
totals_are_full(const Totals *totals)
{
	return MemoryContextMemAllocated(totals->context, true) >
		   Min(get_hash_memory_limit(), MaxAllocSize);
}
