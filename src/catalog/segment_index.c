/*
 * segment_index.c
 *	  The segments that a query sees, in time that follows the range it wants.
 *
 * A cube keeps a list of its newest segments until it is loaded again, as it is after every change
 * to them.  The list is only a hint: a segment is used if the snapshot sees its row, and to miss
 * one costs speed alone.
 */
#include "postgres.h"

#include "utils/inval.h"
#include "utils/snapmgr.h"

#include "base/compat.h"
#include "catalog/segment_index.h"

static SegmentIndex *
index_create(const Store *store, Snapshot snapshot, MemoryContext context)
{
	List *segments = segments_read(store, snapshot);
	MemoryContext caller = MemoryContextSwitchTo(context);
	SegmentIndex *index = palloc(sizeof(SegmentIndex));

	*index = (SegmentIndex){.store = store,
							.segments = list_copy(segments),
							.count = list_length(segments),
							.latest = segments_latest(store, segments)};
	MemoryContextSwitchTo(caller);
	foreach_ptr(Segment, segment, segments)
	{
		Assert(ItemPointerIsValid(&segment->place));
		index->filled_count += segment->rows > 0;
		index->rows += (double) segment->rows;
		if (index->last_written == NULL || segment->revision > index->last_written->revision)
			index->last_written = segment;
	}
	return index;
}

/* Jobs on a cube take turns, so a snapshot that sees the last row is as new as the list. */
static bool
suits_snapshot(const SegmentIndex *index, Snapshot snapshot)
{
	List *probes = list_make1(unconstify(Segment *, index->last_written));

	if (index->last_written == NULL)
		return false;
	if (index->latest != NULL)
		probes = list_append_unique_ptr(probes, unconstify(Segment *, index->latest));
	return list_length(segments_visible(probes, snapshot)) == list_length(probes);
}

SegmentIndex
segment_index_open(const Store *store, bool complete, Snapshot snapshot)
{
	Assert(store->model != NULL && IsMVCCSnapshot(snapshot));
	AcceptInvalidationMessages();
	if (complete || cube_is_outdated(store->cube))
		return *index_create(store, snapshot, CurrentMemoryContext);
	if (*store->index == NULL)
		*store->index = index_create(store, NULL, store->cube->context);
	if (suits_snapshot(*store->index, snapshot))
		return **store->index;
	return *index_create(store, snapshot, CurrentMemoryContext);
}

List *
segment_index_find(const SegmentIndex *index, Range range, Snapshot snapshot)
{
	List *meeting = NIL;
	int end = segments_before(index->segments, range.end);

	for (int i = Max(segments_before(index->segments, range.start) - 1, 0); i < end; i++)
		if (range_meets(((Segment *) list_nth(index->segments, i))->range, range))
			meeting = lappend(meeting, list_nth(index->segments, i));

	List *visible = segments_visible(meeting, snapshot);

	if (list_length(visible) == list_length(meeting))
		return visible;

	/* VACUUM FULL may have moved their rows, and this finds them again. */
	list_free(segments_read(index->store, snapshot));
	return segments_visible(meeting, snapshot);
}
