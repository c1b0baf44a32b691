/*
 * derive.c
 *	  One cuboid from another.
 */
#include "postgres.h"

#include "cubing/derive.h"
#include "cubing/sorter.h"

void
cuboid_derive(Run *parent, const int *keys, Run *child, size_t memory)
{
	int sorted_keys = 0;

	while (sorted_keys < child->key_count && keys[sorted_keys] == sorted_keys)
		sorted_keys++;

	CellBuffer *block = buffer_create(child->key_count, child->layout);
	Sorter *sorter =
		sorter_create(child->key_count, child->layout, sorted_keys, memory, run_add, child);

	run_rewind(parent);
	while (run_read_cells(parent, keys, block))
		sorter_add(sorter, &block->cells);
	sorter_finish(sorter);
	buffer_free(block);
}
