/*
 * segment_index.c
 *	  The segments that one range meets, and what a query has to know of all the others.
 */
#include "postgres.h"

#include "base/compat.h"
#include "catalog/segment_index.h"

SegmentSummary
segments_summarize(const Store *store, Snapshot snapshot)
{
	List *segments = segments_read(store, snapshot);
	SegmentSummary summary = {.count = list_length(segments),
							  .latest = segments_latest(store, segments)};

	foreach_ptr(Segment, segment, segments)
	{
		summary.filled_count += segment->rows > 0;
		summary.rows += (double) segment->rows;
	}
	return summary;
}

List *
segments_read_range(const Store *store, Range range, Snapshot snapshot)
{
	List *meeting = NIL;

	foreach_ptr(Segment, segment, segments_read(store, snapshot))
		if (range_meets(segment->range, range))
			meeting = lappend(meeting, segment);
	return meeting;
}
