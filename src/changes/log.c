/*
 * log.c
 *	  Writing, reading and deleting the rows of the change log.
 *
 * With every so many entries goes a tally, an empty row under the negated feed.  Counting those
 * tells a writer when the log is full, with no counter to contend for.
 */
#include "postgres.h"

#include "access/heapam.h"
#include "access/tableam.h"
#include "access/xact.h"
#include "access/xlog.h"
#include "catalog/indexing.h"
#include "common/pg_prng.h"
#include "executor/executor.h"
#include "miscadmin.h"
#include "storage/bufmgr.h"
#include "utils/fmgroids.h"
#include "utils/guc.h"
#include "utils/snapmgr.h"

#include "base/compat.h"
#include "base/hash.h"
#include "base/table.h"
#include "base/wake.h"
#include "changes/log.h"

#define CHANGE_LOG "change_log"
#define ENTRIES_PER_TALLY 128
#define SCAN_KEYS 3

enum
{
	COLUMN_FEED = 1,
	COLUMN_TRANSACTION,
	COLUMN_COMMAND,
	COLUMN_ENTRY
};

/* The server takes predicate locks and reports conflicts only under an MVCC snapshot. */
typedef struct LogScan
{
	Relation table;
	Relation index;
	SnapshotData unpruned;
	IndexScanDesc scan;
	TupleTableSlot *slot;

	/* The ranges of transactions that a cursor has not wholly passed, if it is reading those. */
	int64 feed;
	const LogCursor *cursor;
	int next_open;
} LogScan;

int change_log_limit = 200000;

void
log_define_setting(void)
{
	DefineCustomIntVariable("cuboid.change_log_limit",
							"How many changed rows of a table the log holds.",
							"Further writes make whole segments dirty.", &change_log_limit,
							change_log_limit, 0, INT_MAX, PGC_SUSET, 0, NULL, NULL, NULL);
}

int64
feed_of(Oid relid)
{
	return (int64) (digest_number(0, GetSystemIdentifier()) >> 33 << 32 | relid);
}

static int64
own_transaction(void)
{
	return (int64) U64FromFullTransactionId(GetTopFullTransactionId());
}

/* Entries stay out of logical replication: they hold rows that a publication may leave out. */
static void
insert_row(Relation table, int64 feed, CommandId command, Bytes entry)
{
	row_insert_as(table,
				  (Datum[]){Int64GetDatum(feed), Int64GetDatum(own_transaction()),
							Int64GetDatum(command), bytes_to_bytea(entry)},
				  NULL, command, HEAP_INSERT_NO_LOGICAL, NULL);
}

void
log_append(int64 feed, CommandId command, Bytes entry)
{
	Relation table = own_table_open(CATALOG_SCHEMA, CHANGE_LOG, RowExclusiveLock);

	insert_row(table, feed, command, entry);
	wake_upkeep();
	if (pg_prng_uint32(&pg_global_prng_state) % ENTRIES_PER_TALLY == 0)
		insert_row(table, -feed, command, bytes_of(NULL, 0));
	table_close(table, NoLock);
}

void
log_note_removal(int64 feed, CommandId command)
{
	log_append(feed, command, bytes_of("", 1));
}

static int
compare_transactions(const void *a, const void *b)
{
	return (*(const int64 *) a > *(const int64 *) b) - (*(const int64 *) a < *(const int64 *) b);
}

LogCursor
cursor_at(Snapshot snapshot)
{
	int64 own = own_transaction();
	LogCursor cursor = {.horizon = own + (int32) (snapshot->xmax - (TransactionId) own),
						.open = palloc((snapshot->xcnt + 1) * sizeof(int64)),
						.own = own,
						.command = snapshot->curcid};

	Assert(IsMVCCSnapshot(snapshot) && !snapshot->takenDuringRecovery);
	for (uint32 i = 0; i < snapshot->xcnt; i++)
		cursor.open[cursor.open_count++] = own + (int32) (snapshot->xip[i] - (TransactionId) own);
	if (own < cursor.horizon)
		cursor.open[cursor.open_count++] = own;
	qsort(cursor.open, cursor.open_count, sizeof(int64), compare_transactions);
	return cursor;
}

static bool
cursor_has_passed(const LogCursor *cursor, int64 transaction, CommandId command)
{
	if (transaction == cursor->own)
		return command < cursor->command;
	return transaction < cursor->horizon && bsearch(&transaction, cursor->open, cursor->open_count,
													sizeof(int64), compare_transactions) == NULL;
}

static LogScan *
scan_open(LOCKMODE lock)
{
	LogScan *log = palloc0(sizeof(LogScan));

	log->table = own_table_open(CATALOG_SCHEMA, CHANGE_LOG, lock);
	log->index = index_open(own_table_index(log->table), AccessShareLock);
	InitNonVacuumableSnapshot(log->unpruned, GlobalVisTestFor(log->table));
	log->scan = begin_index_scan(log->table, log->index, &log->unpruned, SCAN_KEYS);
	log->scan->xs_want_itup = true;
	log->slot = table_slot_create(log->table, NULL);
	return log;
}

static void
scan_close(LogScan *log)
{
	ExecDropSingleTupleTableSlot(log->slot);
	index_endscan(log->scan);
	index_close(log->index, NoLock);
	table_close(log->table, NoLock);
	pfree(log);
}

static void
scan_start(LogScan *log, StrategyNumber strategy, int64 feed, int64 first, int64 last)
{
	ScanKeyData keys[SCAN_KEYS];

	ScanKeyInit(&keys[0], COLUMN_FEED, strategy,
				strategy == BTEqualStrategyNumber ? F_INT8EQ : F_INT8GT, Int64GetDatum(feed));
	ScanKeyInit(&keys[1], COLUMN_TRANSACTION, BTGreaterEqualStrategyNumber, F_INT8GE,
				Int64GetDatum(first));
	ScanKeyInit(&keys[2], COLUMN_TRANSACTION, BTLessEqualStrategyNumber, F_INT8LE,
				Int64GetDatum(last));
	index_rescan(log->scan, keys, SCAN_KEYS, NULL, 0);
}

static bool
scan_next(LogScan *log)
{
	CHECK_FOR_INTERRUPTS();
	return index_getnext_tid(log->scan, ForwardScanDirection) != NULL;
}

static int64
indexed_value(const LogScan *log, int column)
{
	bool isnull;

	return DatumGetInt64(
		index_getattr(log->scan->xs_itup, column, log->scan->xs_itupdesc, &isnull));
}

static bool
is_passed(const LogScan *log, const LogCursor *cursor)
{
	return cursor_has_passed(cursor, indexed_value(log, COLUMN_TRANSACTION),
							 (CommandId) indexed_value(log, COLUMN_COMMAND));
}

/* Puts the current row in the slot.  Rows are never updated, so it has one version. */
static bool
is_visible(LogScan *log, Snapshot snapshot)
{
	const BufferHeapTupleTableSlot *row = (const BufferHeapTupleTableSlot *) log->slot;

	if (!index_fetch_heap(log->scan, log->slot))
		return false;
	log->scan->xs_heap_continue = false;
	LockBuffer(row->buffer, BUFFER_LOCK_SHARE);

	bool visible = HeapTupleSatisfiesVisibility(row->base.tuple, snapshot, row->buffer);

	LockBuffer(row->buffer, BUFFER_LOCK_UNLOCK);
	return visible;
}

static LogScan *
scan_after(int64 feed, const LogCursor *cursor)
{
	LogScan *log = scan_open(AccessShareLock);

	log->feed = feed;
	log->cursor = cursor;
	scan_start(log, BTEqualStrategyNumber, feed, cursor->horizon, PG_INT64_MAX);
	return log;
}

/* An open transaction is sought by itself, so a long one does not make all since it be read. */
static bool
next_after(LogScan *log)
{
	const LogCursor *cursor = log->cursor;

	do
	{
		while (!scan_next(log))
		{
			if (log->next_open == cursor->open_count)
				return false;

			int64 open = cursor->open[log->next_open++];

			scan_start(log, BTEqualStrategyNumber, log->feed, open, open);
		}
	} while (is_passed(log, cursor));
	return true;
}

bool
log_read(int64 feed, const LogCursor *cursor, Snapshot snapshot, EntrySink sink, void *receiver)
{
	LogScan *log = scan_after(feed, cursor);
	bool goes_on = true;

	while (goes_on && next_after(log))
		if (is_visible(log, snapshot))
			goes_on = sink(receiver, bytea_to_bytes(row_value(
										 log->table, ExecFetchSlotHeapTuple(log->slot, false, NULL),
										 COLUMN_ENTRY)));
	scan_close(log);
	return goes_on;
}

int64
log_estimate(int64 feed, const LogCursor *cursor, int64 limit)
{
	LogScan *log = scan_after(feed, cursor);
	int64 count = 0;

	while (count < limit && next_after(log))
		count++;
	scan_close(log);
	return count;
}

int64
log_backlog(int64 feed)
{
	LogScan *log = scan_open(AccessShareLock);
	int64 tallies = 0;

	scan_start(log, BTEqualStrategyNumber, -feed, 0, PG_INT64_MAX);
	while (scan_next(log))
		tallies += is_visible(log, SnapshotSelf);
	scan_close(log);
	return tallies * ENTRIES_PER_TALLY;
}

int64
log_next_feed(int64 feed)
{
	LogScan *log = scan_open(AccessShareLock);

	scan_start(log, BTGreaterStrategyNumber, feed, 0, PG_INT64_MAX);
	feed = scan_next(log) ? indexed_value(log, COLUMN_FEED) : 0;
	scan_close(log);
	return feed;
}

static bool
all_have_passed(const LogScan *log, List *cursors)
{
	foreach_ptr(LogCursor, cursor, cursors)
		if (!is_passed(log, cursor))
			return false;
	return indexed_value(log, COLUMN_TRANSACTION) !=
		   (int64) U64FromFullTransactionId(GetTopFullTransactionIdIfAny());
}

static void
delete_rows(LogScan *log, List *cursors, Snapshot snapshot)
{
	while (scan_next(log))
		if (all_have_passed(log, cursors) && is_visible(log, snapshot))
			CatalogTupleDelete(log->table, &log->slot->tts_tid);
}

void
log_delete(int64 feed, int64 first, List *cursors, Snapshot snapshot)
{
	LogScan *log = scan_open(RowExclusiveLock);
	int64 last = PG_INT64_MAX;

	foreach_ptr(LogCursor, cursor, cursors)
		last = Min(last, Max(cursor->horizon, cursor->own));
	for (int sign = -1; sign <= 1; sign += 2)
	{
		scan_start(log, BTEqualStrategyNumber, sign * feed, first, last);
		delete_rows(log, cursors, snapshot);
	}
	scan_close(log);
}
