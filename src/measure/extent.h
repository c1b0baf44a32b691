/*
 * extent.h
 *	  What a segment records of the words of its single rows, as one number for each slot.
 *
 * For an integer slot it is the largest magnitude.  For the slot that has the digits of a sum, it
 * tells the fewest that any value has: if no row has fewer than one that leaves, the sum keeps its
 * digits.  Extents roll up by their maximum, and 0 says nothing of the digits.
 */
#ifndef CUBOID_EXTENT_H
#define CUBOID_EXTENT_H

#include "measure/measure.h"

#define DIGITS_BASE 32

static inline bool
slot_holds_digits(const SlotLayout *layout, int slot)
{
	return layout->kinds[slot] == SLOT_MAX && layout->owners[slot]->kind == &sum_measure;
}

static inline int64
integer_extent(uint64 word)
{
	return Max((int64) word, -(int64) word);
}

static inline int64
digits_extent(uint64 word, uint64 nulls)
{
	return nulls != 0 ? 1 : DIGITS_BASE - (int64) word;
}

static inline uint64
fewest_digits(int64 extent)
{
	return extent == 0 ? 0 : DIGITS_BASE - extent;
}

/* Adds the extents of a piece that has rows. */
static inline void
extents_add(const SlotLayout *layout, int64 *extents, const int64 *more)
{
	for (int slot = 0; slot < layout->count; slot++)
		extents[slot] =
			Max(extents[slot],
				slot_holds_digits(layout, slot) && more[slot] == 0 ? DIGITS_BASE : more[slot]);
}

#endif
