/*
 * segment_index.h
 *	  The segments that one range meets, and what a query has to know of all the others.
 */
#ifndef CUBOID_SEGMENT_INDEX_H
#define CUBOID_SEGMENT_INDEX_H

#include "catalog/segment.h"

typedef struct SegmentSummary
{
	int count;
	int filled_count; /* those with rows */
	double rows;
	const Segment *latest; /* as by segments_latest(); its dictionaries serve every segment */
} SegmentSummary;

/* The store must have a model, here and below. */
extern SegmentSummary segments_summarize(const Store *store, Snapshot snapshot);

/* Those of segments_read() that meet the range, in a new list. */
extern List *segments_read_range(const Store *store, Range range, Snapshot snapshot);

#endif
