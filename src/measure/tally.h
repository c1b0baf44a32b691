/*
 * tally.h
 *	  How often each value occurs, which exact percentiles follow from.
 *
 * A scan gives its values as it gives the members of a set.  In those rows its partial value is how
 * often the value occurs, and in any other 0.
 */
#ifndef CUBOID_TALLY_H
#define CUBOID_TALLY_H

#include "measure/measure.h"

typedef struct TallyEntry
{
	uint32 code;
	char status; /* the hash table's */
	uint64 count;
} TallyEntry;

extern const MeasureKind tally_measure;

/* The entries of an accumulator whose count is not 0, by ascending code, in a new array. */
extern TallyEntry *tally_entries(void *accumulator, uint64 *count);

#endif
