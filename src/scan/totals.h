/*
 * totals.h
 *	  Cells or rows summed up by their keys, within work_mem.
 */
#ifndef CUBOID_TOTALS_H
#define CUBOID_TOTALS_H

#include "scan/groups.h"
#include "storage/cells.h"

typedef struct Totals
{
	MemoryContext context;
	GroupTable *groups;
	const SlotLayout *layout;
	uint64 **words; /* [slot][group]; NULL for a slot that has been 0 so far */
	uint32 capacity;
} Totals;

/* Everything lives in the current memory context, which it should have to itself. */
extern Totals *totals_create(const SlotLayout *layout, int key_count, const uint64 *limits,
							 double cells);

/*
 * Adds the chosen cells, which ascend, by their keys.  "one_group" says that those are all alike.
 */
extern void totals_add(Totals *totals, const Cells *cells, const uint32 *rows, int count,
					   bool one_group);

extern bool totals_are_full(const Totals *totals);

#endif
