/*
 * totals.h
 *	  Cells or rows summed up by their keys, within work_mem.
 */
#ifndef CUBOID_TOTALS_H
#define CUBOID_TOTALS_H

#include "measure/bitmap.h"
#include "scan/groups.h"
#include "storage/cells.h"

typedef struct Totals
{
	MemoryContext context;
	GroupTable *groups;
	const SlotLayout *layout;
	uint64 **words; /* [slot][group]; NULL for a slot that has been 0 so far */
	uint32 capacity;

	/* By slot, or NULL: codes to leave out of the sets that are added.  The caller may set it. */
	CodeBitmap *const *masks;
} Totals;

/* Everything lives in the current memory context, which it should have to itself. */
extern Totals *totals_create(const SlotLayout *layout, int key_count, const uint64 *limits,
							 double lookups);

/*
 * Adds the chosen cells, which ascend, by their keys.  "one_group" says that those are all alike.
 */
extern void totals_add(Totals *totals, const Cells *cells, const uint32 *rows, int count,
					   bool one_group);

/* Takes the chosen cells out of the slots that subtract, and sets groups[i] to each one's group. */
extern void totals_subtract(Totals *totals, const Cells *cells, const uint32 *rows, int count,
							uint32 *groups);

static inline uint64
totals_word(const Totals *totals, int slot, uint32 group)
{
	return totals->words[slot] != NULL ? totals->words[slot][group] : 0;
}

/* The share of the allowed memory that they take. */
extern double totals_fill(const Totals *totals);

static inline bool
totals_are_full(const Totals *totals)
{
	return totals_fill(totals) > 1;
}

#endif
