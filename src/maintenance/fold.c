/*
 * fold.c
 *	  Bringing the segments that a job leaves in place up to its snapshot.
 */
#include "postgres.h"

#include "access/xact.h"
#include "miscadmin.h"
#include "utils/acl.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/rls.h"
#include "utils/snapmgr.h"
#include "utils/timestamp.h"

#include "base/compat.h"
#include "base/table.h"
#include "base/version.h"
#include "catalog/data_tables.h"
#include "changes/capture.h"
#include "changes/log.h"
#include "changes/trim.h"
#include "freshness/waiting.h"
#include "maintenance/fold.h"
#include "materialize/correction.h"

/* A segment is built again once its corrections have this share of its rows, or if it has few. */
#define COMPACTED_SHARE 4
#define FEW_ROWS 2048

/* After so long without a change, a cube has time to mend what it could not subtract. */
#define QUIET_USECS USECS_PER_MINUTE

/* Tracing checks nothing, and what it finds becomes the owner's to read. */
static void
require_readable_sources(const Cube *cube)
{
	for (int source = 0; source < cube->model->source_count; source++)
	{
		Oid relid = cube->model->sources[source].relid;
		AclResult result = pg_class_aclcheck(relid, cube->owner, ACL_SELECT);

		if (result != ACLCHECK_OK)
			aclcheck_error(result, OBJECT_TABLE, get_rel_name(relid));
		(void) check_enable_rls(relid, cube->owner, false);
	}
}

/* A fact waits for its keys even if the filter leaves it out, since the filter may read them. */
static void
add_waiting_keys(const Tracer *tracer, Segment *segment, List *rows)
{
	const Model *model = tracer->model;
	WaitingKeys *waiting = NULL;
	Datum values[FUNC_MAX_ARGS];

	for (int source = FACT_SOURCE + 1; source < model->source_count; source++)
	{
		List *keys = model->sources[source].keys;
		ExprState **sought = NULL;

		foreach_ptr(FlatRow, row, rows)
		{
			if (row->is_removed || (row->waiting & source_bit(source)) == 0)
				continue;
			if (waiting == NULL)
				waiting_add_segment(waiting = waiting_create(model), segment);
			if (sought == NULL)
				sought = key_side(tracer, keys, SOUGHT);
			row_load(tracer->reader, row);
			(void) key_evaluate(tracer, sought, list_length(keys), values);
			waiting_add(waiting, source, values);
		}
	}
	if (waiting == NULL)
		return;

	Segment before = *segment;

	waiting_store(waiting, segment);
	if (segment->waiting_count != before.waiting_count ||
		memcmp(segment->waiting, before.waiting, before.waiting_count * sizeof(int64)) != 0)
		segment->revision = 0;
}

/*
 * A copy for marks_settle().  Changes may have been traced through a partition that was attached
 * meanwhile, which no fingerprint will tell of once it is detached again.
 */
static Segment *
settled_segment(const Inventory *inventory, const Segment *segment, bool sources_were_altered)
{
	Segment *copy = memcpy(palloc(sizeof(Segment)), segment, sizeof(Segment));

	copy->written |= inventory_staleness(inventory, segment).written;
	if (sources_were_altered && !inventory_is_stale(inventory, segment) &&
		sources_altered(inventory->sources, segment->range) != 0)
		copy->written |= inventory->pending.trace->changed;
	if (copy->written != segment->written)
		copy->revision = 0;
	if (inventory_pending(inventory, segment) != NIL)
		add_waiting_keys(&inventory->pending.trace->tracer, copy,
						 inventory_pending(inventory, segment));
	return copy;
}

static List *
changes_of(const Inventory *inventory, List *kept)
{
	RowReader *reader = inventory->pending.trace->tracer.reader;
	ExprState *filter = row_test(reader, inventory->store->model->filter);
	List *all = NIL;

	foreach_ptr(Segment, segment, kept)
	{
		SegmentChanges changes = {.segment = segment};

		foreach_ptr(FlatRow, row, inventory_pending(inventory, segment))
		{
			row_load(reader, row);
			if (row_passes(reader, filter))
				changes.rows = lappend(changes.rows, row);
		}
		if (changes.rows != NIL)
			all = lappend(all, memcpy(palloc(sizeof(changes)), &changes, sizeof(changes)));
	}
	return all;
}

static int64
correct_segments(Inventory *inventory, List *kept, List *added)
{
	List *changes = inventory->pending.trace != NULL ? changes_of(inventory, kept) : NIL;
	int64 rows = 0;

	if (changes == NIL)
		return 0;
	require_readable_sources(inventory->store->cube);
	PushCopiedSnapshot(inventory->snapshot);
	corrections_build(
		&(Job){own_sequence_next("job_ids"), inventory->store, .snapshot = inventory->snapshot},
		inventory->pending.trace, changes,
		inventory_latest(inventory, list_concat_copy(kept, added)), inventory->ledger);
	PopActiveSnapshot();
	foreach_ptr(SegmentChanges, each, changes)
		rows += list_length(each->rows);
	return rows;
}

static void
advance_ledger(Inventory *inventory, List *kept)
{
	const Model *model = inventory->store->model;
	Ledger *ledger = inventory->ledger != NULL ? inventory->ledger : palloc0(sizeof(Ledger));

	ledger->cursor = cursor_at(inventory->snapshot);
	capture_resume_at(ledger->cursor.command);
	ledger->feed_count = model->source_count;
	ledger->feeds = palloc(model->source_count * sizeof(int64));
	for (int source = 0; source < model->source_count; source++)
		ledger->feeds[source] = feed_of(model->sources[source].relid);
	ledger->refreshed = GetCurrentTimestamp();

	/* Nothing tells what has been deleted since these dictionaries were begun. */
	if (inventory->ledger == NULL && inventory_latest(inventory, kept) != NULL)
		ledger->residue_since = ledger->refreshed;
	log_trim(inventory->store->id, ledger);
	ledger_write(inventory->store->id, ledger);
}

int64
fold_into(Inventory *inventory, List *kept, List *added)
{
	const Trace *trace = inventory->pending.trace;
	int64 rows = correct_segments(inventory, kept, added);
	bool sources_were_altered = trace != NULL && trace->changed != 0 &&
								sources_altered(inventory->sources, WHOLE_RANGE) != 0;
	List *settled = NIL;

	foreach_ptr(Segment, segment, kept)
		settled = lappend(settled, settled_segment(inventory, segment, sources_were_altered));
	marks_settle(inventory->store, settled, inventory->snapshot);
	if (trace != NULL && trace->has_removals && (added == NIL || inventory_latest(inventory, kept)))
		inventory_note_residue(inventory);
	if (inventory->keeps_ledger && (added != NIL || (trace != NULL && trace->entries > 0)))
		advance_ledger(inventory, kept);
	return rows;
}

int64
cube_fold(const Cube *cube)
{
	MemoryContext context =
		AllocSetContextCreate(CurrentMemoryContext, "cuboid fold", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(context);

	require_known_sql();
	data_tables_prepare(cube);

	Inventory *inventory = inventory_take(cube->store);

	inventory_trace(inventory);

	int64 rows = fold_into(inventory, inventory->segments, NIL);

	inventory_release(inventory);
	CommandCounterIncrement();
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(context);
	return rows;
}

/* Each removed row sends its day to the table, for a measure that cannot do without it. */
static bool
is_mostly_read_live(const Inventory *inventory, const Segment *segment, List *corrections)
{
	const Model *model = inventory->store->model;
	bool always_doubts = false;
	int64 doubtful = 0;

	foreach_ptr(Measure, measure, model->measures)
		always_doubts |= !measure_subtracts(measure);
	foreach_ptr(Correction, correction, corrections)
		if (always_doubts || correction->lost_sets != 0)
			doubtful += correction->removed;
	return doubtful > 0 && GetCurrentTimestamp() - inventory->ledger->refreshed > QUIET_USECS &&
		   (double) doubtful * COMPACTED_SHARE >= days_within(model->options.axis, segment->range);
}

bool
is_worth_compacting(const Inventory *inventory, const Segment *segment, bool is_frequent)
{
	List *corrections = ledger_corrections(inventory->ledger, segment);
	int64 cells = list_length(inventory_pending(inventory, segment));

	foreach_ptr(Correction, correction, corrections)
		cells += correction->cells.cuboids[0].cells;
	return cells > 0 && ((segment->rows < FEW_ROWS && !is_frequent) ||
						 cells * COMPACTED_SHARE >= segment->rows ||
						 is_mostly_read_live(inventory, segment, corrections));
}
