/*
 * settle.c
 *	  A build's side of freshness.
 */
#include "postgres.h"

#include "base/compat.h"
#include "freshness/marked.h"
#include "freshness/marks.h"
#include "freshness/settle.h"
#include "freshness/source_state.h"

struct SourceStates
{
	const Store *store;
	SourceState states[MAX_SOURCES];
};

SourceStates *
sources_capture(const Store *store)
{
	SourceStates *capture = palloc0(sizeof(SourceStates));

	capture->store = store;
	for (int source = 0; source < store->model->source_count; source++)
		capture->states[source] =
			source_state_copy(source_state(store, source, WHOLE_RANGE, WHOLE_RANGE));
	marks_forget();
	return capture;
}

SourceSet
sources_altered(const SourceStates *states, Range range)
{
	SourceSet altered = 0;

	for (int source = 0; source < states->store->model->source_count; source++)
	{
		uint64 now = source_fingerprint(source_state(states->store, source, range, range), range);

		if (now == NO_FINGERPRINT || now != source_fingerprint(&states->states[source], range))
			altered |= source_bit(source);
	}
	return altered;
}

/* A partition that was attached in time to be read, and is detached later, is in neither alone. */
uint64 *
sources_fingerprints(const SourceStates *states, Range range)
{
	int count = states->store->model->source_count;
	uint64 *fingerprints = palloc(count * sizeof(uint64));

	for (int source = 0; source < count; source++)
	{
		uint64 before = source_fingerprint(&states->states[source], range);
		uint64 after = source_fingerprint(source_state(states->store, source, range, range), range);

		fingerprints[source] = before == after ? before : NO_FINGERPRINT;
	}
	return fingerprints;
}

static int
compare_segments(const ListCell *a, const ListCell *b)
{
	int64 first = ((const Segment *) lfirst(a))->range.start;
	int64 second = ((const Segment *) lfirst(b))->range.start;

	return (first > second) - (first < second);
}

void
marks_settle(const Store *store, List *kept, Snapshot snapshot)
{
	List *segments = list_copy(kept);

	list_sort(segments, compare_segments);

	MarkReader reader = marks_open(store->id, snapshot);
	SourceSet *marked = segments_marked(&reader, segments, ~(SourceSet) 0, WHOLE_RANGE);

	marks_close(&reader);
	for (int i = 0; i < list_length(segments); i++)
	{
		Segment segment = *(const Segment *) list_nth(segments, i);

		if ((marked[i] & ~segment.written) == 0 && segment.revision != 0)
			continue;
		segment.written |= marked[i];
		segment_update(store, &segment, snapshot);
	}
	marks_delete(store->id, snapshot);
}
