/*
 * distinct.h
 *	  The states of exact distinct counts.
 */
#ifndef CUBOID_DISTINCT_H
#define CUBOID_DISTINCT_H

#include "measure/bitmap.h"
#include "measure/measure.h"

/* The bitmap starts as NULL, and is then made in the current memory context.  See bitmap.h. */
extern CodeBitmap *bitmap_merge(CodeBitmap *bitmap, Bytes state, const CodeBitmap *except);

static inline bool
slot_holds_sets(const SlotLayout *layout, int slot)
{
	return layout->kinds[slot] == SLOT_STATE && layout->owners[slot]->kind == &distinct_measure;
}

#endif
