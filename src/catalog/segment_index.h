/*
 * segment_index.h
 *	  The segments that a query sees, in time that follows the range it wants.
 */
#ifndef CUBOID_SEGMENT_INDEX_H
#define CUBOID_SEGMENT_INDEX_H

#include "catalog/segment.h"

typedef struct SegmentIndex
{
	const Store *store;
	List *segments; /* ascending; a snapshot need not see them all */
	int count;
	int filled_count; /* those with rows */
	double rows;
	const Segment *latest;		 /* as by segments_latest(); its dictionaries serve them all */
	const Segment *last_written; /* NULL only if there are none */
} SegmentIndex;

/*
 * The store must have a model.  The snapshot sees "latest".  Unless "complete" is set, a segment
 * that it sees may be missing, as one that has been purged since: its range then passes for
 * unbuilt.  The list lasts as long as both the current memory context and the cube.
 */
extern SegmentIndex segment_index_open(const Store *store, bool complete, Snapshot snapshot);

/* Those that meet the range and that the snapshot sees, ascending, in a new list. */
extern List *segment_index_find(const SegmentIndex *index, Range range, Snapshot snapshot);

#endif
