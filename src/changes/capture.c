/*
 * capture.c
 *	  Logging a row that has just been written.
 */
#include "postgres.h"

#include "access/heapam.h"
#include "access/xact.h"
#include "miscadmin.h"
#include "storage/bufmgr.h"
#include "storage/lmgr.h"
#include "utils/datum.h"
#include "utils/hsearch.h"
#include "utils/memutils.h"
#include "utils/snapmgr.h"
#include "utils/timestamp.h"

#include "base/compat.h"
#include "changes/capture.h"
#include "changes/entry.h"
#include "changes/log.h"
#include "changes/table_plan.h"
#include "freshness/marks.h"
#include "freshness/watch.h"

/* A transaction logs this many rows of a table, or this share of it, and marks the rest. */
#define FEW_ROWS 1024
#define TABLE_SHARE (1.0 / 128)

/* A feed's backlog is looked at again after so long, or after a connection has added this share. */
#define BACKLOG_USECS USECS_PER_SEC
#define BACKLOG_SHARE 16
#define KNOWN_BACKLOGS 64

/* A place is used again within a transaction only after a rollback or a TRUNCATE. */
typedef struct WriteId
{
	Oid relid;
	TransactionId subtransaction;
	CommandId command;
	ItemPointerData place;
	int16 is_old;
} WriteId;

typedef struct Write
{
	WriteId id;
	HeapTuple before; /* either may be NULL */
	HeapTuple after;
} Write;

/* What became of a write.  Each cube's trigger asks, so the last one is remembered. */
typedef struct Outcome
{
	WriteId id; /* with the command that was current */
	const TablePlan *plan;
	bool is_update;
	Bitmapset *changed; /* by an update */
	bool is_logged;
} Outcome;

/* What this transaction has done to one table. */
typedef struct TableLog
{
	Oid relid;
	int logged;
	BlockNumber blocks; /* at least */
	bool marks_inserts;
	TransactionId noted_removal; /* the subtransaction that did */
} TableLog;

typedef struct Transaction
{
	MemoryContext outcome_context;
	MemoryContextCallback on_end;
	HTAB *tables;
	HTAB *logged; /* WriteIds */
	TableLog *last_table;
	Outcome last;
	CommandId first_unconsumed;
} Transaction;

typedef struct Backlog
{
	int64 feed;
	int64 entries;
	int64 added;
	TimestampTz seen;
} Backlog;

static Transaction *transaction;
static Backlog backlogs[KNOWN_BACKLOGS];

static void
end_transaction(void *unused)
{
	transaction = NULL;
}

static HTAB *
create_table(size_t key_size, size_t entry_size)
{
	return hash_create(
		"cuboid logged writes", 16,
		&(HASHCTL){.keysize = key_size, .entrysize = entry_size, .hcxt = TopTransactionContext},
		HASH_ELEM | HASH_BLOBS | HASH_CONTEXT);
}

static void
begin_transaction(void)
{
	Transaction *begun = MemoryContextAlloc(TopTransactionContext, sizeof(Transaction));

	*begun = (Transaction){.outcome_context = AllocSetContextCreate(
							   TopTransactionContext, "cuboid write", ALLOCSET_DEFAULT_SIZES),
						   .on_end.func = end_transaction,
						   .tables = create_table(sizeof(Oid), sizeof(TableLog)),
						   .logged = create_table(sizeof(WriteId), sizeof(WriteId))};
	MemoryContextRegisterResetCallback(TopTransactionContext, &begun->on_end);
	transaction = begun;
}

static TableLog *
table_log(Oid relid)
{
	bool found = true;

	if (transaction->last_table == NULL || transaction->last_table->relid != relid)
		transaction->last_table = hash_search(transaction->tables, &relid, HASH_ENTER, &found);
	if (!found)
		*transaction->last_table = (TableLog){.relid = relid};
	return transaction->last_table;
}

static bool
has_block(Relation table, BlockNumber block)
{
	TableLog *log = table_log(RelationGetRelid(table));

	if (block >= log->blocks || storage_is_new(table))
		log->blocks = RelationGetNumberOfBlocks(table);
	return block < log->blocks;
}

/* A copy, or NULL. */
static HeapTuple
fetch_version(Relation table, ItemPointerData place)
{
	HeapTupleData row = {.t_self = place};
	Buffer buffer;

	if (ItemPointerGetOffsetNumberNoCheck(&place) == InvalidOffsetNumber ||
		!has_block(table, ItemPointerGetBlockNumberNoCheck(&place)) ||
		!heap_fetch(table, SnapshotAny, &row, &buffer, false))
		return NULL;
	LockBuffer(buffer, BUFFER_LOCK_SHARE);

	HeapTuple copy = heap_copytuple(&row);

	UnlockReleaseBuffer(buffer);
	return copy;
}

/* False unless this subtransaction did it.  The two halves of an update cannot be had apart. */
static bool
read_write(Relation table, Write *write)
{
	HeapTuple row = fetch_version(table, write->id.place);
	HeapTupleHeader header = row != NULL ? row->t_data : NULL;

	if (row == NULL || !TransactionIdIsValid(write->id.subtransaction))
		return false;
	if (!write->id.is_old)
	{
		if (HeapTupleHeaderGetXmin(header) != write->id.subtransaction ||
			(header->t_infomask & HEAP_UPDATED))
			return false;
		write->id.command = HeapTupleHeaderGetCmin(header);
		write->after = row;
		return true;
	}
	if ((header->t_infomask & HEAP_XMAX_INVALID) || HEAP_XMAX_IS_LOCKED_ONLY(header->t_infomask) ||
		HeapTupleHeaderGetUpdateXid(header) != write->id.subtransaction ||
		!TransactionIdIsValid(HeapTupleHeaderGetXmin(header)))
		return false;
	write->id.command = HeapTupleHeaderGetCmax(header);
	write->before = row;
	if (HeapTupleHeaderIndicatesMovedPartitions(header) ||
		ItemPointerEquals(&header->t_ctid, &row->t_self))
		return true;
	write->after = fetch_version(table, header->t_ctid);
	return write->after != NULL;
}

/* Images are compared, since 1.0 and 1.00 are equal and yet give different answers. */
static Bitmapset *
changed_columns(Relation table, const Bitmapset *columns, const Write *write)
{
	TupleDesc shape = RelationGetDescr(table);
	Bitmapset *changed = NULL;

	for (int column = -1; (column = bms_next_member(columns, column)) >= 0;)
	{
		Form_pg_attribute form = TupleDescAttr(shape, column - 1);
		bool was_null;
		bool is_null;
		Datum was = heap_getattr(write->before, column, shape, &was_null);
		Datum is = heap_getattr(write->after, column, shape, &is_null);

		if (was_null != is_null ||
			(!is_null && !datum_image_eq(was, is, form->attbyval, form->attlen)))
			changed = bms_add_member(changed, column);
	}
	return changed;
}

static void
append_column(StringInfo entry, Relation table, HeapTuple row, const LoggedColumn *column)
{
	bool isnull;
	Datum value = heap_getattr(row, column->in_table, RelationGetDescr(table), &isnull);

	append_value(entry, &column->codec, value, isnull);
}

static Bytes
entry_of(Relation table, const Feed *feed, const Write *write, const Outcome *outcome)
{
	bool in_partition = feed->source != write->id.relid;
	StringInfoData entry;

	initStringInfo(&entry);
	appendStringInfoChar(&entry, (char) ((write->before != NULL ? ENTRY_OLD : 0) |
										 (write->after != NULL ? ENTRY_NEW : 0) |
										 (in_partition ? ENTRY_IN_PARTITION : 0)));
	if (in_partition)
		append_varint(&entry, write->id.relid);
	foreach_ptr(LoggedColumn, column, feed->columns)
	{
		append_varint(&entry, column->in_source);
		if (write->before != NULL)
			append_column(&entry, table, write->before, column);
		if (outcome->is_update && !bms_is_member(column->in_table, outcome->changed))
			append_varint(&entry, VALUE_SAME);
		else if (write->after != NULL)
			append_column(&entry, table, write->after, column);
	}
	return bytes_of(entry.data, entry.len);
}

/* Counts the entry that is about to be added. */
static bool
feed_has_room(int64 feed)
{
	Backlog *known = &backlogs[(uint64) feed % KNOWN_BACKLOGS];
	TimestampTz now = GetCurrentStatementStartTimestamp();

	if (known->feed != feed || now - known->seen > BACKLOG_USECS ||
		known->added > change_log_limit / BACKLOG_SHARE)
		*known = (Backlog){.feed = feed, .entries = log_backlog(feed), .seen = now};
	if (known->entries >= change_log_limit)
		return false;
	known->added++;
	return true;
}

static bool
has_room(Relation table, const TablePlan *plan, const Write *write)
{
	double allowed = write->before == NULL && plan->inserts_mark_little
						 ? FEW_ROWS
						 : Max(FEW_ROWS, TABLE_SHARE * table->rd_rel->reltuples);

	if (table_log(write->id.relid)->logged >= Min(allowed, change_log_limit))
		return false;
	foreach_ptr(Feed, feed, plan->feeds)
		if (!feed_has_room(feed_of(feed->source)))
			return false;
	return true;
}

static void
note_unlogged_removal(const TablePlan *plan, const Write *write)
{
	TableLog *log = table_log(write->id.relid);

	if (TransactionIdIsCurrentTransactionId(log->noted_removal))
		return;
	foreach_ptr(Feed, feed, plan->feeds)
		if (feed_has_room(feed_of(feed->source)))
			log_note_removal(feed_of(feed->source), write->id.command);
	log->noted_removal = write->id.subtransaction;
}

static bool
log_write(Relation table, const Write *write, const Outcome *outcome)
{
	if (hash_search(transaction->logged, &write->id, HASH_FIND, NULL) != NULL)
		return true;
	if (write->id.command < transaction->first_unconsumed || !has_room(table, outcome->plan, write))
	{
		if (write->before != NULL)
			note_unlogged_removal(outcome->plan, write);
		else
			table_log(write->id.relid)->marks_inserts = true;
		return false;
	}

	/* An error from here on ends the subtransaction, and so undoes the write. */
	hash_search(transaction->logged, &write->id, HASH_ENTER, NULL);
	table_log(write->id.relid)->logged++;
	foreach_ptr(Feed, feed, outcome->plan->feeds)
		log_append(feed_of(feed->source), write->id.command, entry_of(table, feed, write, outcome));
	return true;
}

/* With no plan in it, nothing is known. */
static Outcome
outcome_of(WriteId id)
{
	Outcome outcome = {.id = id};
	Write write = {.id = id};
	LOCKTAG tag;

	SET_LOCKTAG_RELATION(tag, MyDatabaseId, id.relid);
	if (!lock_is_held(&tag, RowExclusiveLock))
		return outcome;

	Relation table = relation_open(id.relid, NoLock);
	const TablePlan *plan = table_plan(table);

	if (plan->can_log && plan->feeds != NIL && read_write(table, &write))
	{
		outcome.plan = plan;
		outcome.is_update = write.before != NULL && write.after != NULL;
		if (outcome.is_update)
			outcome.changed = changed_columns(table, plan->columns, &write);
		if (!outcome.is_update || outcome.changed != NULL)
			outcome.is_logged = log_write(table, &write, &outcome);
	}
	relation_close(table, NoLock);
	return outcome;
}

static int64
mark_needed(const Outcome *outcome, int64 cube_id)
{
	foreach_ptr(Watcher, watcher, outcome->plan != NULL ? outcome->plan->watchers : NIL)
	{
		if (watcher->cube_id != cube_id)
			continue;
		if (outcome->is_update && !bms_overlap(watcher->columns, outcome->changed))
			return NO_MARK;
		if (outcome->is_logged)
			return IsolationIsSerializable() ? conflict_marks_id(cube_id) : NO_MARK;
	}
	return cube_id;
}

int64
capture_write(int64 cube_id, Oid relid, ItemPointer place, bool is_old)
{
	WriteId id = {relid, GetCurrentTransactionIdIfAny(), GetCurrentCommandId(false), *place,
				  is_old};

	/* A partitioned table hears of a moved row, which its leaves have deleted and inserted. */
	if (is_old && !OidIsValid(relid) && !ItemPointerIsValid(place))
		return NO_MARK;
	if (transaction == NULL)
		begin_transaction();
	if (!is_old && table_log(relid)->marks_inserts)
		return cube_id;
	if (transaction->last.plan == NULL || memcmp(&id, &transaction->last.id, sizeof(id)) != 0)
	{
		transaction->last = (Outcome){0};
		MemoryContextReset(transaction->outcome_context);

		MemoryContext caller = MemoryContextSwitchTo(transaction->outcome_context);

		transaction->last = outcome_of(id);
		MemoryContextSwitchTo(caller);
	}
	return mark_needed(&transaction->last, cube_id);
}

void
capture_resume_at(CommandId command)
{
	if (transaction == NULL)
		begin_transaction();
	transaction->first_unconsumed = command;
}
