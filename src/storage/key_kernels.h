/*
 * key_kernels.h
 *	  The loops between the keys of a block and their runs and steps.
 */
#ifndef CUBOID_KEY_KERNELS_H
#define CUBOID_KEY_KERNELS_H

#include "storage/cells.h"

/* The values of runs are read this far past their end. */
#define RUN_SLACK 8

typedef struct Runs
{
	int count;
	uint32 values[BATCH_CELLS];
	uint32 starts[BATCH_CELLS];
	uint8 flags[BATCH_CELLS / BITS_PER_BYTE]; /* set for each cell but the first that starts one */
} Runs;

extern void runs_find(const uint32 *keys, int count, Runs *runs);

/* Damaged starts or flags give wrong keys, and do no other harm. */
extern void runs_expand_starts(const uint32 *values, const uint32 *starts, int run_count, int count,
							   uint32 *keys);
extern void runs_expand_flags(const uint32 *values, const uint8 *flags, int run_count, int count,
							  uint32 *keys);

/*
 * A step is how far a value lies above the one before, modulo the range of all values.  So a key
 * that ascends, and starts again when an earlier key changes, has only small ones.  Sets all
 * but the first.
 */
extern void steps_find(const uint32 *values, int count, uint32 range, uint64 *steps);

/* Replaces steps by values, going from base + start.  Their sum and the start must be below 2^31.
 */
extern void steps_follow(uint32 *values, int count, uint32 base, uint32 start, uint32 range);

#endif
