/*
 * slice.h
 *	  The buckets of one level that a part reads, and the period of each.
 */
#ifndef CUBOID_SLICE_H
#define CUBOID_SLICE_H

#include "scan/code_set.h"
#include "scan/periods.h"

typedef struct PeriodRun
{
	uint32 first_code;
	uint32 last_code;
	uint32 period;
} PeriodRun;

/* The buckets that are read of one time, and their periods. */
typedef struct TimeSlice
{
	const Periods *periods;
	int dimension; /* of the level */
	int run_count;
	PeriodRun *runs; /* by ascending code */
	CodeSet codes;

	/* Once codes have come out of order often enough, each is looked up directly. */
	uint32 searches;
	uint32 *table; /* from the first code on, and then one for all others */
} TimeSlice;

/* Sets the period of each code, or SPAN_REJECTED for one that is not in the slice. */
extern void slice_periods(TimeSlice *slice, const uint32 *codes, int count, uint32 *periods);

#endif
