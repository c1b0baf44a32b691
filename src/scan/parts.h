/*
 * parts.h
 *	  Which cells of a segment to read: its cuboids, each clipped to some buckets of a level.
 */
#ifndef CUBOID_PARTS_H
#define CUBOID_PARTS_H

#include "scan/slice.h"

#include "catalog/ledger.h"

/* No row is in two parts. */
typedef struct StoredPart
{
	const Segment *segment;
	const StoredCuboid *cuboid;
	List *slices;		 /* one for each time that the question uses */
	CuboidId dimensions; /* those needed of the cuboid */
	double cells;		 /* about how many must be read */
	double share;		 /* of the segment's rows */

	/* "segment" is either the usable one with this number, or the cells of a correction of it. */
	int owner;
	const Correction *correction;
	const CodeSet *kept; /* codes of the locator's dimension, where the owner has holes */
} StoredPart;

/*
 * The StoredParts that hold a segment's rows in the periods' whole buckets.  "preferred" is a
 * cuboid to read if it can be, or -1.
 */
extern List *segment_parts(const Model *model, const Segment *segment, CuboidId dimensions,
						   List *periods, int64 preferred);

/* The same for one that has only its base cuboid, in a time that does not grow with the periods. */
extern List *uncubed_part(const Segment *segment, CuboidId dimensions, List *periods);

/* The period that cells have for a stored row of this time; SPAN_REJECTED if none is read. */
extern uint32 stored_period(Periods *periods, Datum value, bool isnull);

/* Covers the times of a segment's rows, from cut to cut of the finest level. */
extern Range segment_times(const Model *model, const Segment *segment, Periods *periods);

#endif
