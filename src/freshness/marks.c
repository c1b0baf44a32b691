/*
 * marks.c
 *	  Writing and reading marks.
 */
#include "postgres.h"

#include "access/heapam.h"
#include "access/tableam.h"
#include "access/xact.h"
#include "common/hashfn.h"
#include "executor/executor.h"
#include "miscadmin.h"
#include "storage/bufmgr.h"
#include "utils/fmgroids.h"
#include "utils/memutils.h"
#include "utils/snapmgr.h"

#include "base/compat.h"
#include "base/table.h"
#include "base/wake.h"
#include "freshness/marks.h"
#include "freshness/predicates.h"
#include "freshness/waiting.h"
#include "freshness/writers.h"

#define SCAN_KEYS 4
#define LANES_PER_SOURCE 100

/* A transaction that has made this many marks in a lane goes on with coarser ones. */
#define MARKS_PER_LANE 1024
#define LEVEL_STEP 8

typedef struct MarkEntry
{
	Mark mark;
	CommandId command;
	char status;
} MarkEntry;

static inline int64
lane_of(Mark mark)
{
	return (int64) mark.source * LANES_PER_SOURCE + mark.level;
}

#define SH_PREFIX mark_set
#define SH_ELEMENT_TYPE MarkEntry
#define SH_KEY_TYPE Mark
#define SH_KEY mark
#define SH_HASH_KEY(set, key)                                                                      \
	murmurhash32((uint32) ((key).grain ^ ((key).grain >> 32)) + (uint32) lane_of(key))
#define SH_EQUAL(set, a, b) ((a).grain == (b).grain && lane_of(a) == lane_of(b))
#define SH_SCOPE static inline
#define SH_DECLARE
#define SH_DEFINE
#include "lib/simplehash.h"

/* What this transaction has marked in one cube. */
typedef struct Writer
{
	struct Writer *next;
	int64 cube_id;
	bool cube_is_missing; /* as after restoring a schema alone; nobody would delete its marks */
	mark_set_hash *made;
	int level;
	int counts[MAX_SOURCES]; /* of marks at that level, or of keys */
} Writer;

static Writer *writers;

void
marks_forget(void)
{
	while (writers != NULL)
	{
		Writer *writer = writers;

		writers = writer->next;
		mark_set_destroy(writer->made);
		pfree(writer);
	}
}

static void
end_transaction(XactEvent event, void *argument)
{
	marks_forget();
}

static void
end_subtransaction(SubXactEvent event, SubTransactionId id, SubTransactionId parent, void *argument)
{
	if (event == SUBXACT_EVENT_ABORT_SUB)
		marks_forget();
}

static Writer *
writer_of(int64 cube_id)
{
	static bool registered;

	for (Writer *writer = writers; writer != NULL; writer = writer->next)
		if (writer->cube_id == cube_id)
			return writer;
	if (!registered)
	{
		RegisterXactCallback(end_transaction, NULL);
		RegisterSubXactCallback(end_subtransaction, NULL);
		registered = true;
	}

	Writer *writer = MemoryContextAlloc(TopTransactionContext, sizeof(Writer));

	*writer = (Writer){.next = writers,
					   .cube_id = cube_id,
					   .made = mark_set_create(TopTransactionContext, 4, NULL)};
	writers = writer;
	return writer;
}

static void
insert_mark(int64 cube_id, Mark mark, CommandId command)
{
	PreventCommandIfReadOnly("marking a cube");

	Relation table = own_table_open(CATALOG_SCHEMA, "marks", RowExclusiveLock);
	Datum values[] = {Int64GetDatum(cube_id), Int64GetDatum(lane_of(mark)),
					  Int64GetDatum(mark.grain)};

	wake_upkeep();
	(void) GetCurrentCommandId(true);
	row_insert_as(table, values, NULL, command, 0, NULL);
	if (cube_id == conflict_marks_id(store_cube_id(cube_id)))
		cube_id = store_cube_id(cube_id);
	if (IsolationIsSerializable() && mark.level == 0)
		predicate_check_position(table, cube_id, mark.grain);
	else if (IsolationIsSerializable())
		predicate_check_source(table, cube_id, mark.source);
	table_close(table, NoLock);
}

/*
 * False if the mark is already there, or not allowed.  It is made in the name of the statement that
 * wrote the row, even if that one's triggers have run others since, so that no snapshot sees only
 * the row.
 */
static bool
add_mark(Writer *writer, Mark mark)
{
	CommandId command = ActiveSnapshotSet() ? GetActiveSnapshot()->curcid : FirstCommandId;
	MarkEntry *entry = mark_set_lookup(writer->made, mark);
	bool found;

	Assert(mark.source >= 0 && mark.source < MAX_SOURCES);
	Assert(mark.level >= LEVEL_WHOLE || mark.source == FACT_SOURCE);
	if ((entry != NULL && entry->command <= command) || writer->cube_is_missing ||
		!may_mark(store_cube_id(writer->cube_id), &writer->cube_is_missing))
		return false;
	insert_mark(writer->cube_id, mark, command);
	mark_set_insert(writer->made, mark, &found)->command = command;
	return true;
}

void
mark_position(int64 cube_id, int64 position)
{
	Writer *writer = writer_of(cube_id);
	Mark mark = {.source = FACT_SOURCE, .level = position == NULL_POSITION ? 0 : writer->level};

	mark.grain = position_grain(position, mark.level);
	if (add_mark(writer, mark) && ++writer->counts[FACT_SOURCE] == MARKS_PER_LANE)
	{
		writer->level = Min(writer->level + LEVEL_STEP, LEVEL_WHOLE - LEVEL_STEP);
		writer->counts[FACT_SOURCE] = 0;
	}
}

void
mark_source(int64 cube_id, int source)
{
	add_mark(writer_of(cube_id), (Mark){.source = source, .level = LEVEL_WHOLE});
}

void
mark_source_always(int64 cube_id, int source)
{
	insert_mark(cube_id, (Mark){.source = source, .level = LEVEL_WHOLE}, GetCurrentCommandId(true));
}

void
mark_key(int64 cube_id, int source, int64 key)
{
	Writer *writer = writer_of(cube_id);

	Assert(source != FACT_SOURCE && key > any_key(source) && key < any_key(source + 1));
	if (writer->counts[source] >= MARKS_PER_LANE)
		key = any_key(source);
	if (add_mark(writer, (Mark){source, LEVEL_KEY, key}))
		writer->counts[source]++;
}

void
marks_delete(int64 cube_id, Snapshot snapshot)
{
	Relation table = own_table_open(CATALOG_SCHEMA, "marks", RowExclusiveLock);

	rows_delete(table, snapshot, &cube_id, 1);
	if (cube_id == store_cube_id(cube_id))
		rows_delete(table, snapshot, &(int64){conflict_marks_id(cube_id)}, 1);
	table_close(table, NoLock);
	marks_forget();
}

Range
mark_range(Mark mark)
{
	Assert(mark.level < LEVEL_WHOLE);

	int64 last = mark.grain | ((INT64CONST(1) << mark.level) - 1);

	return (Range){mark.grain, Min(last, END_POSITION - 1) + 1};
}

int64
marks_next_store(int64 store_id)
{
	Relation table = own_table_open(CATALOG_SCHEMA, "marks", AccessShareLock);
	ScanKeyData key;

	ScanKeyInit(&key, 1, BTGreaterStrategyNumber, F_INT8GT, Int64GetDatum(store_id));

	SysScanDesc scan =
		systable_beginscan(table, own_table_index(table), true, SnapshotSelf, 1, &key);
	HeapTuple row = systable_getnext(scan);

	store_id = row != NULL ? DatumGetInt64(row_value(table, row, 1)) : 0;
	systable_endscan(scan);
	table_close(table, AccessShareLock);
	return store_id;
}

MarkReader
marks_open(int64 cube_id, Snapshot snapshot)
{
	Relation table = own_table_open(CATALOG_SCHEMA, "marks", AccessShareLock);
	Relation index = index_open(own_table_index(table), AccessShareLock);
	Snapshot scanned = snapshot;

	/* The server takes predicate locks and reports conflicts only under an MVCC snapshot. */
	Assert(IsMVCCSnapshot(snapshot));
	if (IsolationIsSerializable())
	{
		scanned = palloc0(sizeof(SnapshotData));
		InitNonVacuumableSnapshot(*scanned, GlobalVisTestFor(table));
	}
	return (MarkReader){.cube_id = cube_id,
						.snapshot = snapshot,
						.table = table,
						.index = index,
						.scan = begin_index_scan(table, index, scanned, SCAN_KEYS),
						.slot = table_slot_create(table, NULL)};
}

void
marks_close(MarkReader *reader)
{
	ExecDropSingleTupleTableSlot(reader->slot);
	index_endscan(reader->scan);
	index_close(reader->index, NoLock);
	table_close(reader->table, NoLock);
}

static void
start_scan(MarkReader *reader, Mark mark, bool later_lane, int64 first, int64 last)
{
	ScanKeyData keys[SCAN_KEYS];

	CHECK_FOR_INTERRUPTS();
	ScanKeyInit(&keys[0], 1, BTEqualStrategyNumber, F_INT8EQ, Int64GetDatum(reader->cube_id));
	ScanKeyInit(&keys[1], 2, later_lane ? BTGreaterStrategyNumber : BTEqualStrategyNumber,
				later_lane ? F_INT8GT : F_INT8EQ, Int64GetDatum(lane_of(mark)));
	ScanKeyInit(&keys[2], 3, BTGreaterEqualStrategyNumber, F_INT8GE, Int64GetDatum(first));
	ScanKeyInit(&keys[3], 3, BTLessEqualStrategyNumber, F_INT8LE, Int64GetDatum(last));
	reader->scan->xs_want_itup = true;
	index_rescan(reader->scan, keys, SCAN_KEYS, NULL, 0);
}

static int64
indexed_value(const MarkReader *reader, int column)
{
	bool isnull;

	return DatumGetInt64(
		index_getattr(reader->scan->xs_itup, column, reader->scan->xs_itupdesc, &isnull));
}

bool
marks_next_lane(MarkReader *reader, Mark *mark)
{
	start_scan(reader, *mark, true, PG_INT64_MIN, PG_INT64_MAX);
	if (index_getnext_tid(reader->scan, ForwardScanDirection) == NULL)
		return false;

	int lane = (int) indexed_value(reader, 2);

	*mark = (Mark){.source = lane / LANES_PER_SOURCE, .level = lane % LANES_PER_SOURCE};
	return true;
}

static bool
is_visible(const MarkReader *reader)
{
	const BufferHeapTupleTableSlot *row = (const BufferHeapTupleTableSlot *) reader->slot;

	if (reader->scan->xs_snapshot == reader->snapshot)
		return true;
	Assert(TTS_IS_BUFFERTUPLE(reader->slot));
	LockBuffer(row->buffer, BUFFER_LOCK_SHARE);

	bool visible = HeapTupleSatisfiesVisibility(row->base.tuple, reader->snapshot, row->buffer);

	if (reader->reports_conflicts)
		HeapCheckForSerializableConflictOut(visible, reader->table, row->base.tuple, row->buffer,
											reader->snapshot);
	LockBuffer(row->buffer, BUFFER_LOCK_UNLOCK);
	return visible;
}

bool
marks_seek(MarkReader *reader, Mark *mark, int64 first, int64 last)
{
	start_scan(reader, *mark, false, first, last);
	while (index_getnext_slot(reader->scan, ForwardScanDirection, reader->slot))
	{
		CHECK_FOR_INTERRUPTS();
		if (is_visible(reader))
		{
			mark->grain = indexed_value(reader, 3);
			return true;
		}
	}
	return false;
}

void
marks_pass(MarkReader *reader, Mark lane, int64 first, int64 last)
{
	start_scan(reader, lane, false, first, last);
	while (index_getnext_slot(reader->scan, ForwardScanDirection, reader->slot))
	{
		CHECK_FOR_INTERRUPTS();
		(void) is_visible(reader);
	}
}
