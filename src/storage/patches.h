/*
 * patches.h
 *	  Packed offsets of which a few are wider than the rest.
 *
 * Every offset gives its low bits.  Each of the few also has a patch: its position, and its high
 * bits.  This is the patched frame of reference of Zukowski, Heman, Nes and Boncz.
 */
#ifndef CUBOID_PATCHES_H
#define CUBOID_PATCHES_H

#include "base/bitpack.h"

#define MAX_PATCHED_WIDTH 56

typedef struct Widths
{
	int low;
	int high;	 /* 0 without patches */
	int patches; /* at most so many */
} Widths;

/* The smallest form of up to BATCH_CELLS values, whose offsets from the base fit in that width. */
extern Widths patches_plan(const uint64 *values, int count, uint64 base, int width);

static inline size_t
patched_size(Widths widths, int count)
{
	int patches = Min(widths.patches, count);

	return packed_size(count, widths.low) + packed_size(patches, bit_width(count)) +
		   packed_size(patches, widths.high);
}

/* Lists the positions of the values that need a patch, and returns how many they are. */
extern int patches_find(const uint64 *values, int count, uint64 base, Widths widths,
						uint32 *positions);

/* With just so many patches, at those positions.  Returns the end. */
extern uint8 *patched_write(uint8 *to, const uint64 *values, int count, uint64 base, Widths widths,
							const uint32 *positions);

extern void patched_read32(const uint8 *from, uint32 *values, int count, uint32 base,
						   Widths widths);
extern void patched_read64(const uint8 *from, uint64 *values, int count, uint64 base,
						   Widths widths);

/* Sets values[rows[i]], and may change others. */
extern void patched_read_some(const uint8 *from, const uint32 *rows, int row_count, uint64 *values,
							  int count, uint64 base, Widths widths);

#endif
