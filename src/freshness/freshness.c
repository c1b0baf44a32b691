/*
 * freshness.c
 *	  Whether a segment still says what its sources do.
 */
#include "postgres.h"

#include "access/heapam.h"
#include "catalog/pg_trigger.h"
#include "storage/bufmgr.h"

#include "base/compat.h"
#include "freshness/freshness.h"
#include "freshness/marked.h"
#include "freshness/source_state.h"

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

static void
check_source(const Store *store, int source, List *segments, Relation triggers, Snapshot snapshot,
			 Staleness *staleness)
{
	Range hull = {((Segment *) linitial(segments))->range.start,
				  ((Segment *) llast(segments))->range.end};
	const SourceState *state = source_state(store, source, hull);
	List *unseen = NIL;

	foreach_ptr(Leaf, leaf, state->leaves)
		if (leaf_overlaps(leaf, hull) && !triggers_are_visible(triggers, leaf, snapshot))
			unseen = lappend(unseen, leaf);

	for (int i = 0; i < list_length(segments); i++)
	{
		const Segment *segment = list_nth(segments, i);
		uint64 fingerprint = source_fingerprint(state, segment->range);

		foreach_ptr(Leaf, leaf, unseen)
			if (leaf_overlaps(leaf, segment->range))
				fingerprint = NO_FINGERPRINT;
		if (segment->format != store->model->format || fingerprint == NO_FINGERPRINT ||
			fingerprint != segment->fingerprints[source])
			staleness[i].altered |= source_bit(source);
		if (store->model->sources[source].opaque || source_is_opaque(state, segment->range))
			staleness[i].written |= source_bit(source);
	}
}

Staleness *
segments_staleness(const Store *store, List *segments, SourceSet sources, Snapshot snapshot)
{
	Staleness *staleness = palloc0(list_length(segments) * sizeof(Staleness));

	if (segments == NIL)
		return staleness;

	Relation triggers = table_open(TriggerRelationId, AccessShareLock);

	for (int source = 0; source < store->model->source_count; source++)
		if (sources & source_bit(source))
			check_source(store, source, segments, triggers, snapshot, staleness);
	table_close(triggers, AccessShareLock);

	SourceSet *marked = segments_marked(store, segments, sources, snapshot);

	for (int i = 0; i < list_length(segments); i++)
		staleness[i].written |=
			marked[i] | (((Segment *) list_nth(segments, i))->written & sources);
	pfree(marked);
	return staleness;
}
