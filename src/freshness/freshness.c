/*
 * freshness.c
 *	  Whether a segment still says what its sources do.
 */
#include "postgres.h"

#include "access/heapam.h"
#include "access/xact.h"
#include "catalog/pg_trigger.h"
#include "storage/bufmgr.h"

#include "base/compat.h"
#include "freshness/freshness.h"
#include "freshness/marked.h"
#include "freshness/predicates.h"
#include "freshness/source_state.h"

/* From the start of the first segment to the end of the last. */
static Range
span_of(List *segments)
{
	return (Range){((Segment *) linitial(segments))->range.start,
				   ((Segment *) llast(segments))->range.end};
}

/*
 * Disabling a trigger does not wait for readers, and its commit is visible a moment before our
 * cache hears of it.  So the snapshot has the last word.
 */
static bool
triggers_are_visible(Relation catalog, const Leaf *leaf, Snapshot snapshot)
{
	for (int i = 0; i < leaf->trigger_count; i++)
	{
		HeapTupleData row = {.t_self = leaf->triggers[i]};
		Buffer buffer;

		if (!heap_fetch(catalog, snapshot, &row, &buffer, false))
			return false;
		ReleaseBuffer(buffer);
	}
	return true;
}

/*
 * A fingerprint sums up every leaf of its segment, and those outside the wanted range are not
 * locked.  Whatever is known of them, the sum can match only if the locked ones are unchanged.
 */
static void
check_source(const Store *store, int source, List *segments, Range wanted, Relation triggers,
			 Snapshot snapshot, Staleness *staleness)
{
	Range locked = range_common(span_of(segments), wanted);
	const SourceState *state = source_state(store, source, locked, span_of(segments));
	List *unseen = NIL;

	foreach_leaf(leaf, state, locked)
		if (!triggers_are_visible(triggers, leaf, snapshot))
			unseen = lappend(unseen, unconstify(Leaf *, leaf));

	for (int i = 0; i < list_length(segments); i++)
	{
		const Segment *segment = list_nth(segments, i);
		uint64 fingerprint = source_fingerprint(state, segment->range);

		foreach_ptr(Leaf, leaf, unseen)
			if (range_meets(leaf->range, segment->range))
				fingerprint = NO_FINGERPRINT;
		if (segment->format != store->model->format || fingerprint == NO_FINGERPRINT ||
			fingerprint != segment->fingerprints[source])
			staleness[i].altered |= source_bit(source);
		if (store->model->sources[source].opaque ||
			source_is_opaque(state, range_common(segment->range, wanted)))
			staleness[i].written |= source_bit(source);
	}
}

Staleness *
segments_staleness(const Store *store, List *segments, SourceSet sources, Range wanted,
				   Snapshot snapshot)
{
	Staleness *staleness = palloc0(list_length(segments) * sizeof(Staleness));

	Assert(store->model != NULL);
	if (segments == NIL)
		return staleness;

	Relation triggers = table_open(TriggerRelationId, AccessShareLock);

	for (int source = 0; source < store->model->source_count; source++)
		if (sources & source_bit(source))
			check_source(store, source, segments, wanted, triggers, snapshot, staleness);
	table_close(triggers, AccessShareLock);

	MarkReader reader = marks_open(store->id, snapshot);
	SourceSet *marked = segments_marked(&reader, segments, sources, wanted);

	marks_close(&reader);
	for (int i = 0; i < list_length(segments); i++)
		staleness[i].written |=
			marked[i] | (((Segment *) list_nth(segments, i))->written & sources);
	pfree(marked);
	return staleness;
}

void
segments_declare_read(const Store *store, List *segments, SourceSet sources, Range wanted,
					  Snapshot snapshot)
{
	Assert(sources & source_bit(FACT_SOURCE));
	if (!IsolationIsSerializable() || segments == NIL)
		return;

	Range read = range_common(span_of(segments), wanted);
	MarkReader reader = marks_open(store->id, snapshot);

	for (int source = 0; source < store->model->source_count; source++)
	{
		if ((sources & source_bit(source)) == 0)
			continue;

		const SourceState *state = source_state(store, source, read, read);

		foreach_leaf(leaf, state, read)
			predicate_lock_storage(leaf->relid, snapshot);
		predicate_lock_source(reader.table, store->id, source, snapshot);
	}
	predicate_lock_range(reader.table, store->id, read, snapshot);
	reader.reports_conflicts = true;
	pfree(segments_marked(&reader, segments, sources, read));
	reader.cube_id = conflict_marks_id(store->id);
	if (store->lookup == FACT_SOURCE)
		marks_pass_all(&reader, sources, read);
	marks_close(&reader);
}
