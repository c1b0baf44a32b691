/*
 * inventory.c
 *	  What a cube has at one moment, and exchanging some of it for what a job has made.
 */
#include "postgres.h"

#include "access/xact.h"
#include "miscadmin.h"
#include "storage/lmgr.h"
#include "utils/memutils.h"
#include "utils/snapmgr.h"
#include "utils/timestamp.h"

#include "base/compat.h"
#include "base/version.h"
#include "changes/trim.h"
#include "dictionary/extend.h"
#include "maintenance/inventory.h"

void
require_job_isolation(const char *cube)
{
	/* An older snapshot would miss the segments of the job that it waited for. */
	if (IsolationUsesXactSnapshot())
		ereport(ERROR, errcode(ERRCODE_INVALID_TRANSACTION_STATE),
				errmsg("cannot change the segments of cube \"%s\" at this isolation level", cube),
				errhint("Use a transaction of isolation level READ COMMITTED."));
}

const Cube *
cube_lock_for_jobs(const Cube *cube)
{
	require_job_isolation(cube->name);
	LockRelationOid(cube->definition, ShareUpdateExclusiveLock);
	return cube_by_id(cube->id);
}

Inventory *
inventory_take(const Store *store)
{
	Inventory *inventory = palloc0(sizeof(Inventory));

	CommandCounterIncrement();
	inventory->store = store;
	if (store->lookup == FACT_SOURCE)
		inventory->ledger = ledger_read(store->id, SnapshotSelf);
	inventory->keeps_ledger = store->model != NULL && store_is_logged(store) && sql_is_current();
	if (inventory->keeps_ledger)
		log_claim(store, inventory->ledger);
	if (store->model != NULL)
		inventory->sources = sources_capture(store);
	inventory->snapshot = RegisterSnapshot(GetTransactionSnapshot());
	inventory->segments = segments_read(store, inventory->snapshot);
	if (store->model != NULL)
		inventory->staleness =
			segments_staleness(store, inventory->segments, every_source(store->model), WHOLE_RANGE,
							   inventory->snapshot);
	return inventory;
}

void
inventory_release(Inventory *inventory)
{
	UnregisterSnapshot(inventory->snapshot);
	pfree(inventory);
}

void
inventory_trace(Inventory *inventory)
{
	inventory->pending =
		pending_find(inventory->store, inventory->ledger, inventory->segments, inventory->staleness,
					 inventory->snapshot, (size_t) maintenance_work_mem * 1024);
}

List *
inventory_pending(const Inventory *inventory, const Segment *segment)
{
	return inventory->pending.rows != NULL
			   ? inventory->pending.rows[segments_before(inventory->segments, segment->range.start)]
			   : NIL;
}

const Segment *
inventory_latest(const Inventory *inventory, List *segments)
{
	List *pieces = list_copy(segments);

	foreach_ptr(Segment, segment, segments)
		foreach_ptr(Correction, correction, ledger_corrections(inventory->ledger, segment))
			pieces = lappend(pieces, &correction->cells);
	return segments_latest(inventory->store, pieces);
}

void
inventory_note_residue(const Inventory *inventory)
{
	if (inventory->ledger != NULL && inventory->ledger->residue_since == 0)
		inventory->ledger->residue_since = GetCurrentTimestamp();
}

Staleness
inventory_staleness(const Inventory *inventory, const Segment *segment)
{
	int position = segments_before(inventory->segments, segment->range.start);

	Assert(list_nth(inventory->segments, position) == segment);
	return inventory->staleness[position];
}

bool
inventory_is_stale(const Inventory *inventory, const Segment *segment)
{
	return is_stale(inventory_staleness(inventory, segment));
}

List *
inventory_without(const Inventory *inventory, List *dropped)
{
	List *kept = NIL;
	int passed = 0;

	foreach_ptr(Segment, segment, inventory->segments)
	{
		if (passed < list_length(dropped) && list_nth(dropped, passed) == segment)
			passed++;
		else
			kept = lappend(kept, segment);
	}
	Assert(passed == list_length(dropped));
	return kept;
}

/*
 * Deletes the pieces that no segment knows of any more.  The next build goes on from the latest
 * segment's codes, and would collide with them.
 */
static void
trim_dictionaries(const Inventory *inventory, List *segments)
{
	const Segment *latest = NULL;

	/* Unlike segments_latest(), this serves a broken cube. */
	foreach_ptr(Segment, segment, segments)
		if (segment->rows > 0 && (latest == NULL || segment->version > latest->version))
			latest = segment;

	latest = ledger_latest(inventory->ledger, inventory->store, latest);

	const char *table = inventory->store->dictionary_table;

	if (latest == NULL)
		dictionaries_trim(table, 0, NULL, 0);
	else
		dictionaries_trim(table, latest->generation, latest->code_limits, latest->attribute_count);
}

static bool
has_segment(List *segments, const Segment *segment)
{
	int position = segments_before(segments, segment->range.start);

	return position < list_length(segments) &&
		   ((const Segment *) list_nth(segments, position))->id == segment->id;
}

static void
insert_segments(const Inventory *inventory, Job *job, List *dropped, List *added)
{
	MemoryContext context =
		AllocSetContextCreate(CurrentMemoryContext, "cuboid publish", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(context);

	foreach_ptr(Segment, segment, added)
	{
		MemoryContextReset(context);
		if (has_segment(dropped, segment))
		{
			segment_update(inventory->store, segment, inventory->snapshot);
			continue;
		}
		segment_insert(inventory->store, segment);
		job->segments_added += !segment->is_gap;
		job->rows += segment->rows;
	}
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(context);
}

/* Also those of a segment that was discarded as corrupt. */
static void
drop_corrections(const Inventory *inventory, List *dropped, List *added)
{
	Ledger *ledger = inventory->ledger;
	List *kept = NIL;

	foreach_ptr(Correction, correction, ledger->corrections)
	{
		Segment owner = {.id = correction->segment, .range = correction->cells.range};

		if (!has_segment(dropped, &owner) &&
			(has_segment(inventory->segments, &owner) || has_segment(added, &owner)))
			kept = lappend(kept, correction);
		else
			segment_delete_blocks(inventory->store, &correction->cells, inventory->snapshot);
	}
	ledger->corrections = kept;
	ledger_write(inventory->store->id, ledger);
}

static bool
has_lost_ledger(const Inventory *inventory)
{
	foreach_ptr(Segment, segment, inventory->segments)
		if (!ledger_vouches(inventory->ledger, segment))
			return true;
	return false;
}

void
inventory_publish(const Inventory *inventory, Job *job, List *dropped, List *added)
{
	const Store *store = inventory->store;

	Assert(job->store == store && job->snapshot == inventory->snapshot);
	job_step_begin(job, PHASE_PUBLISH, "publish");
	foreach_ptr(Segment, segment, dropped)
	{
		if (has_segment(added, segment))
			continue;
		segment_delete(store, segment, inventory->snapshot);
		job->segments_dropped += !segment->is_gap;
	}
	insert_segments(inventory, job, dropped, added);
	if (inventory->ledger != NULL)
		drop_corrections(inventory, dropped, added);
	else if (has_lost_ledger(inventory))
		segments_delete_other_blocks(store, list_concat_copy(inventory->segments, added),
									 inventory->snapshot);
	trim_dictionaries(inventory, list_concat(inventory_without(inventory, dropped), added));
	cube_invalidate_segments(store->cube);
	job_step_end(job, job->segments_added, NULL);
}
