/*
 * ordering.h
 *	  The order of some cells by their keys, and the groups of those whose keys are equal.
 */
#ifndef CUBOID_ORDERING_H
#define CUBOID_ORDERING_H

#include "storage/cells.h"

/* What an ordering takes for each cell. */
#define ORDERING_CELL_BYTES (2 * sizeof(uint64) + sizeof(uint32) + sizeof(bool))

/* Starts as zeros, and can be used again and again. */
typedef struct Ordering
{
	int group_count;
	uint32 *rows;	/* the cells, by ascending key */
	uint32 *groups; /* for each of those, the number of its group modulo BATCH_CELLS */
	uint32 *firsts; /* where each group starts among them, and then where the last one ends */

	int capacity;
	uint64 *items;
	uint64 *spare;
	bool *starts;
} Ordering;

/* Orders the first "count" cells, which are already in order by their first "sorted_keys". */
extern void ordering_compute(Ordering *ordering, const Cells *cells, int count, int sorted_keys);

#endif
