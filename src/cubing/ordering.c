/*
 * ordering.c
 *	  The order of some cells by their keys, and the groups of those whose keys are equal.
 *
 * Each cell becomes one item: its keys, in as few bits as their ranges among these cells need,
 * above its row number.  The keys that are already in order count as one, the rank of their group.
 * Where the keys do not all fit, the cells that tie are sorted again by the next ones.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "base/simd.h"
#include "cubing/ordering.h"
#include "base/radix.h"
#include "base/bitpack.h"

/* A key column that is not constant. */
typedef struct Field
{
	const uint32 *keys;
	uint32 least;
	int width;
} Field;

typedef struct Packing
{
	Ordering *ordering;
	int row_bits;
	int field_count;
	Field fields[FLEXIBLE_ARRAY_MEMBER];
} Packing;

static void
ordering_free(Ordering *ordering)
{
	if (ordering->items != NULL)
		pfree(ordering->items);
	*ordering = (Ordering){0};
}

static void
reserve(Ordering *ordering, int count)
{
	if (count < ordering->capacity)
		return;
	ordering_free(ordering);
	ordering->capacity = count + BATCH_CELLS;
	ordering->items = palloc_extended(ordering->capacity * ORDERING_CELL_BYTES, MCXT_ALLOC_HUGE);
	ordering->spare = ordering->items + ordering->capacity;
	ordering->firsts = (uint32 *) (ordering->spare + ordering->capacity);
	ordering->starts = (bool *) (ordering->firsts + ordering->capacity);

	/* The results take the place of what only the sort needs. */
	ordering->rows = (uint32 *) ordering->spare;
	ordering->groups = ordering->rows + ordering->capacity;
}

VECTORIZED static void
rank_sorted_keys(const Cells *cells, int count, int sorted_keys, uint32 *restrict ranks)
{
	int key = 0;

	while (key < sorted_keys && cells->keys[key][0] == cells->keys[key][count - 1])
		key++;
	memset(ranks, 0, count * sizeof(uint32));
	if (key == sorted_keys)
		return;
	for (; key < sorted_keys; key++)
	{
		const uint32 *keys = cells->keys[key];

		for (int i = 1; i < count; i++)
			ranks[i] |= keys[i] ^ keys[i - 1];
	}
	for (int i = 1, rank = 0; i < count; i++)
	{
		rank += ranks[i] != 0;
		ranks[i] = rank;
	}
}

VECTORIZED static void
add_field(Packing *packing, const uint32 *keys, int count)
{
	uint32 least = PG_UINT32_MAX;
	uint32 greatest = 0;

	for (int i = 0; i < count; i++)
	{
		least = Min(least, keys[i]);
		greatest = Max(greatest, keys[i]);
	}
	if (least < greatest)
		packing->fields[packing->field_count++] = (Field){keys, least, bit_width(greatest - least)};
}

/* The end of the fields from "first" on that fit in an item.  One always does. */
static int
fields_that_fit(const Packing *packing, int first, int *width)
{
	int end = first;

	Assert(packing->row_bits <= 32);
	*width = 0;
	while (end < packing->field_count &&
		   packing->row_bits + *width + packing->fields[end].width <= 64)
		*width += packing->fields[end++].width;
	return end;
}

VECTORIZED static void
pack_in_order(const Packing *packing, int end, int shift, int first, int count)
{
	uint64 *restrict items = packing->ordering->items + first;

	for (int i = 0; i < count; i++)
		items[i] = first + i;
	for (const Field *field = packing->fields; field < packing->fields + end; field++)
	{
		const uint32 *keys = field->keys + first;
		uint32 least = field->least;

		shift -= field->width;
		for (int i = 0; i < count; i++)
			items[i] |= (uint64) (keys[i] - least) << shift;
	}
}

static void
repack(const Packing *packing, int first_field, int end, uint64 *items, int count)
{
	for (int i = 0; i < count; i++)
	{
		uint64 row = items[i] & ((UINT64CONST(1) << packing->row_bits) - 1);
		uint64 key = 0;

		for (const Field *field = packing->fields + first_field; field < packing->fields + end;
			 field++)
			key = key << field->width | (field->keys[row] - field->least);
		items[i] = key << packing->row_bits | row;
	}
}

VECTORIZED static void
mark_starts(const uint64 *items, int count, int row_bits, bool *restrict starts)
{
	for (int i = 1; i < count; i++)
		starts[i] = (items[i] ^ items[i - 1]) >> row_bits != 0;
}

/* Sorts each group of items between "first" and "end" by the fields from "field" on. */
static void
break_ties(const Packing *packing, int field, int first, int end)
{
	Ordering *ordering = packing->ordering;
	int width;
	int next_field = fields_that_fit(packing, field, &width);

	for (int count; width > 0 && first < end; first += count)
	{
		uint64 *items = ordering->items + first;

		for (count = 1; first + count < end && !ordering->starts[first + count];)
			count++;
		if (count == 1)
			continue;
		CHECK_FOR_INTERRUPTS();
		repack(packing, field, next_field, items, count);
		radix_sort(items, ordering->spare, count, packing->row_bits, width);
		mark_starts(items, count, packing->row_bits, ordering->starts + first);
		break_ties(packing, next_field, first, first + count);
	}
}

static void
list_groups(Ordering *ordering, int count, int row_bits)
{
	const uint64 *items = ordering->items;
	const bool *starts = ordering->starts;
	uint32 *rows = ordering->rows;
	uint32 *groups = ordering->groups;
	uint32 *firsts = ordering->firsts;
	uint32 group_count = 0;

	for (int i = 0; i < count; i++)
	{
		rows[i] = items[i] & ((UINT64CONST(1) << row_bits) - 1);
		firsts[group_count] = i;
		group_count += starts[i];
		groups[i] = (group_count - 1) % BATCH_CELLS;
	}
	Assert(group_count > 0 && firsts[0] == 0);
	firsts[group_count] = count;
	ordering->group_count = (int) group_count;
}

void
ordering_compute(Ordering *ordering, const Cells *cells, int count, int sorted_keys)
{
	Packing *packing = palloc(sizeof(Packing) + (cells->key_count + 1) * sizeof(Field));
	int width;

	Assert(count > 0);
	reserve(ordering, count);
	*packing = (Packing){.ordering = ordering, .row_bits = bit_width(count - 1)};
	rank_sorted_keys(cells, count, sorted_keys, ordering->firsts);
	add_field(packing, ordering->firsts, count);
	for (int key = sorted_keys; key < cells->key_count; key++)
		add_field(packing, cells->keys[key], count);

	int next_field = fields_that_fit(packing, 0, &width);

	for (int first = 0; first < count; first += BATCH_CELLS)
		pack_in_order(packing, next_field, packing->row_bits + width, first,
					  Min(count - first, BATCH_CELLS));
	if (sorted_keys < cells->key_count)
		radix_sort(ordering->items, ordering->spare, count, packing->row_bits, width);
	ordering->starts[0] = true;
	mark_starts(ordering->items, count, packing->row_bits, ordering->starts);
	break_ties(packing, next_field, 0, count);
	list_groups(ordering, count, packing->row_bits);
	pfree(packing);
}
