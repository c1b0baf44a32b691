/*
 * derive.c
 *	  Cuboids from a wider one.
 */
#include "postgres.h"

#include "cubing/derive.h"
#include "cubing/sorter.h"

/* The positions of the keys, ascending; returns how many they are. */
static int
list_keys(KeySet keys, int *positions)
{
	int count = 0;

	for (; keys != 0; keys &= keys - 1)
		positions[count++] = pg_rightmost_one_pos64(keys);
	return count;
}

int
common_prefix(KeySet all, KeySet keys)
{
	KeySet dropped = all & ~keys;

	Assert((keys & ~all) == 0);
	return pg_popcount64(keys & ((dropped & -dropped) - 1));
}

static Sorter *
sorter_for(const Run *parent, int sorted_keys, const uint8 *key_bits, KeySet keys, Run *child,
		   size_t memory)
{
	int positions[MAX_KEYS];
	Shape shape = {.layout = parent->layout,
				   .key_count = list_keys(keys, positions),
				   .sorted_keys = Min(sorted_keys, common_prefix(PG_UINT64_MAX, keys)),
				   .cell_count = parent->cell_count};

	for (int key = 0; key < shape.key_count; key++)
		shape.key_bits[key] = key_bits[positions[key]];
	return sorter_create(&shape, memory, run_add, child);
}

Cells
cells_project(const Cells *cells, KeySet all, KeySet keys, uint32 **columns)
{
	Cells projection = *cells;

	Assert(pg_popcount64(all) == cells->key_count && (keys & ~all) == 0);
	projection.keys = columns;
	projection.key_count = 0;
	for (int column = 0; all != 0; all &= all - 1, column++)
		if (keys & all & -all)
			columns[projection.key_count++] = cells->keys[column];
	return projection;
}

void
cuboids_derive(Run *parent, int sorted_keys, const uint8 *key_bits, const KeySet *keys,
			   Run **children, int count, size_t memory)
{
	Sorter *sorters[MAX_DERIVED];
	int positions[MAX_KEYS];
	KeySet read = 0;

	Assert(count > 0 && count <= MAX_DERIVED && sorted_keys <= parent->key_count);
	for (int i = 0; i < count; i++)
	{
		sorters[i] =
			sorter_for(parent, sorted_keys, key_bits, keys[i], children[i], memory / count);
		read |= keys[i];
	}

	CellBuffer *block = buffer_create(list_keys(read, positions), parent->layout);

	while (run_read_cells(parent, positions, block))
		for (int i = 0; i < count; i++)
		{
			uint32 *columns[MAX_KEYS];
			Cells projection = cells_project(&block->cells, read, keys[i], columns);

			sorter_add(sorters[i], &projection);
		}
	for (int i = 0; i < count; i++)
		sorter_finish(sorters[i]);
	buffer_free(block);
}
