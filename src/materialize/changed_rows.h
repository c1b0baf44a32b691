/*
 * changed_rows.h
 *	  The flat rows of a fold, with their values numbered, and the rows that their sets need.
 */
#ifndef CUBOID_CHANGED_ROWS_H
#define CUBOID_CHANGED_ROWS_H

#include "changes/trace.h"

typedef struct NumberedRow
{
	const FlatRow *row;
	const Measure *only; /* if set, the row has not changed, and is here for this measure's set */
	uint32 numbers[FLEXIBLE_ARRAY_MEMBER]; /* by attribute; 0 for NULL */
} NumberedRow;

/* What one segment has gained and lost. */
typedef struct SegmentChanges
{
	const Segment *segment;
	List *rows; /* FlatRows that pass the model's filter */

	List *numbered;
	uint64 lost_sets;
} SegmentChanges;

/* Fills in the rest of ascending SegmentChanges.  Returns the values of each attribute. */
extern ValueTable **changes_number(Trace *trace, List *changes);

#endif
