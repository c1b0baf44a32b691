/*
 * in_memory.c
 *	  All cuboids of a slice of cells at once, each from its smallest parent within the slice.
 */
#include "postgres.h"

#include "utils/memutils.h"

#include "cubing/in_memory.h"
#include "cubing/rollup.h"

static void
append_to_buffer(void *buffer, const Cells *cells)
{
	buffer_append(buffer, cells, 0, cells->count);
}

static Cells
roll_up(const Cells *parent, KeySet parent_keys, KeySet keys, MemoryContext scratch)
{
	uint32 *columns[MAX_DIMENSIONS + 1];
	Cells projection = cells_project(parent, parent_keys, keys, columns);
	CellBuffer *child = buffer_create(projection.key_count, projection.layout);
	MemoryContext caller = MemoryContextSwitchTo(scratch);

	rollup_cells(rollup_create(projection.key_count, projection.layout), &projection,
				 projection.count, common_prefix(parent_keys, keys), append_to_buffer, child);
	MemoryContextSwitchTo(caller);
	MemoryContextReset(scratch);
	return child->cells;
}

Cells *
cube_slice(const Cells *slice, const LatticeGraph *graph, const KeySet *keys)
{
	MemoryContext scratch =
		AllocSetContextCreate(CurrentMemoryContext, "cuboid rollup", ALLOCSET_DEFAULT_SIZES);
	Cells *cuboids = palloc(graph->count * sizeof(Cells));

	/* The first cuboid is a direct parent only of those that have no other. */
	int *parents = palloc0(graph->count * sizeof(int));

	for (int i = 0; i < graph->count; i++)
	{
		const LatticeNode *node = &graph->nodes[i];

		Assert(i == 0 || parents[i] < i);
		cuboids[i] =
			i == 0 ? *slice : roll_up(&cuboids[parents[i]], keys[parents[i]], keys[i], scratch);
		for (const int *child = node->children; child < node->children + node->child_count; child++)
			if (parents[*child] == 0 || cuboids[i].count < cuboids[parents[*child]].count)
				parents[*child] = i;
	}
	return cuboids;
}
