/*
 * layer.c
 *	  One segment's cuboid, as rows of a layer table.
 */
#include "postgres.h"

#include "access/tableam.h"
#include "access/xact.h"
#include "executor/tuptable.h"
#include "miscadmin.h"
#include "utils/fmgroids.h"

#include "base/compat.h"
#include "base/corrupt.h"
#include "base/hash.h"
#include "base/table.h"
#include "storage/layer.h"

/* Enough for 128^7 blocks. */
#define MAX_HEIGHT 8

/* The segment, the cuboid and two bounds of the block. */
#define SCAN_KEYS 4

enum
{
	COLUMN_SEGMENT,
	COLUMN_CUBOID,
	COLUMN_BLOCK,
	COLUMN_PAYLOAD,
	COLUMN_STATES_BYTES,
	LAYER_COLUMNS
};

static const ColumnRun *const layer_columns = COLUMNS({INT8OID, 3}, {BYTEAOID, 2});

/* A summary's one slot is the number of its child. */
static SlotKind summary_slot = SLOT_ADD;
static const SlotLayout summary_layout = {.count = 1, .kinds = &summary_slot};

typedef struct LayerWriter
{
	Relation table;
	BulkInsertState bulk;
	StoredTree *tree;
	int key_count;
	CellBlock *summary_block;
	CellBuffer *summary[MAX_HEIGHT]; /* adding one may store a block of the next height */
	BlockWriter *above[MAX_HEIGHT];	 /* takes the summaries of the blocks of each height */
	int64 written[MAX_HEIGHT];
} LayerWriter;

struct LayerReader
{
	MemoryContext context;
	Relation table;
	Relation index;
	IndexScanDesc scan;
	TupleTableSlot *row;
	int64 current; /* the number of the row just read, or -1 */
	int64 last;	   /* the one that the index scan ends with */

	StoredTree tree;
	SummaryTest test;
	uint64 tested_keys;
	void *argument;
	CellBlock *block;
	CellBlock *summary_block;
	CellBuffer *summaries;
	List *waiting; /* numbers of blocks still to visit, the next one last */
};

/* A block that is sound in itself must not pass for another. */
static uint64
seal_of(const StoredTree *tree, int64 number)
{
	return digest_number(digest_number(tree->segment, tree->cuboid), number);
}

static void
insert_block(LayerWriter *writer, Bytes payload, Bytes states)
{
	Datum values[] = {Int64GetDatum(writer->tree->segment), Int64GetDatum(writer->tree->cuboid),
					  Int64GetDatum(++writer->tree->root), bytes_to_bytea(payload),
					  bytes_to_bytea(states)};
	bool nulls[LAYER_COLUMNS] = {[COLUMN_STATES_BYTES] = states.length == 0};

	block_seal((uint8 *) VARDATA(DatumGetPointer(values[COLUMN_PAYLOAD])), payload.length,
			   seal_of(writer->tree, writer->tree->root));
	writer->tree->bytes +=
		row_insert_as(writer->table, values, nulls, GetCurrentCommandId(true), 0, writer->bulk);
	pfree(DatumGetPointer(values[COLUMN_PAYLOAD]));
	pfree(DatumGetPointer(values[COLUMN_STATES_BYTES]));
}

static void store_summaries(void *receiver, Bytes payload, Bytes states);

static void
store_block(LayerWriter *writer, const CellBlock *block, Bytes payload, Bytes states)
{
	int height = block->height;

	Assert(height < MAX_HEIGHT);
	if (writer->above[height] == NULL)
	{
		writer->summary[height] = buffer_create(2 * writer->key_count, &summary_layout);
		buffer_extend(writer->summary[height], 1);
		writer->above[height] = block_writer_create(2 * writer->key_count, &summary_layout,
													height + 1, false, store_summaries, writer);
	}

	Cells *summary = &writer->summary[height]->cells;

	insert_block(writer, payload, states);
	writer->written[height]++;
	for (int key = 0; key < writer->key_count; key++)
	{
		const Column *upper = &block->keys[height == 0 ? key : writer->key_count + key];

		summary->keys[key][0] = block->keys[key].base;
		summary->keys[writer->key_count + key][0] = upper->base + upper->span;
	}
	buffer_words(writer->summary[height], 0)[0] = writer->tree->root;
	block_writer_add(writer->above[height], summary, 0, 1);
}

static void
store_summaries(void *receiver, Bytes payload, Bytes states)
{
	LayerWriter *writer = receiver;

	block_parse(writer->summary_block, payload);
	store_block(writer, writer->summary_block, payload, states);
}

void
layer_write(Relation layer, Run *run, StoredTree *tree)
{
	MemoryContext context =
		AllocSetContextCreate(CurrentMemoryContext, "cuboid layer", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(context);
	LayerWriter writer = {.table = layer,
						  .bulk = GetBulkInsertState(),
						  .tree = tree,
						  .key_count = run->key_count,
						  .summary_block = block_create(2 * run->key_count, &summary_layout)};
	Bytes payload;
	Bytes states;

	own_table_check(layer, layer_columns, true);
	tree->root = -1;
	tree->bytes = 0;
	run_rewind(run);
	while (run_read_block(run, &payload, &states))
		store_block(&writer, run->block, payload, states);
	tree->leaves = writer.written[0];
	Assert(tree->leaves > 0);
	for (int height = 0; writer.written[height] > 1; height++)
		block_writer_finish(writer.above[height]);

	FreeBulkInsertState(writer.bulk);
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(context);
}

void
layer_delete(Relation layer, const StoredTree *tree, Snapshot snapshot)
{
	rows_delete(layer, snapshot, (int64[]){tree->segment, tree->cuboid}, 2);
	table_close(layer, NoLock);
}

LayerReader *
layer_open(Relation layer, Snapshot snapshot)
{
	LayerReader *reader = palloc0(sizeof(LayerReader));

	own_table_check(layer, layer_columns, false);
	reader->context = CurrentMemoryContext;
	reader->table = layer;
	reader->index = index_open(own_table_index(layer), AccessShareLock);
	reader->scan = begin_index_scan(layer, reader->index, snapshot, SCAN_KEYS);
	reader->row = table_slot_create(layer, NULL);
	return reader;
}

void
layer_start(LayerReader *reader, const StoredTree *tree, int key_count, const SlotLayout *layout,
			SummaryTest test, void *argument)
{
	MemoryContext caller = MemoryContextSwitchTo(reader->context);

	Assert(reader->block == NULL || reader->block->layout == layout);
	if (reader->block == NULL || reader->block->key_count != key_count)
	{
		reader->block = block_create(key_count, layout);
		reader->summary_block = NULL;
	}
	reader->tree = *tree;
	reader->test = test;
	reader->tested_keys = test != NULL ? PG_UINT64_MAX : 0;
	reader->argument = argument;
	reader->current = -1;
	reader->waiting = lappend_int(list_truncate(reader->waiting, 0), (int) tree->root);
	MemoryContextSwitchTo(caller);
}

void
layer_test_only(LayerReader *reader, uint64 keys)
{
	reader->tested_keys &= keys;
}

static Datum
column_of_row(LayerReader *reader, int column)
{
	bool isnull;
	Datum value = slot_getattr(reader->row, column + 1, &isnull);

	return isnull ? bytes_to_bytea(bytes_of("", 0)) : value;
}

/* Of the consecutive blocks that are to be visited next. */
static int64
last_in_sequence(const List *waiting)
{
	int place = list_length(waiting) - 1;

	while (place > 0 && list_nth_int(waiting, place - 1) == list_nth_int(waiting, place) + 1)
		place--;
	return list_nth_int(waiting, place);
}

static Bytes
fetch_block(LayerReader *reader, int64 number)
{
	/* The scan goes on from the last block, so a neighbour needs no new descent. */
	if (reader->current < 0 || number != reader->current + 1 || number > reader->last)
	{
		ScanKeyData keys[SCAN_KEYS];

		/* Without an end, the index would test every further entry of its page. */
		reader->last = last_in_sequence(reader->waiting);
		ScanKeyInit(&keys[0], 1, BTEqualStrategyNumber, F_INT8EQ,
					Int64GetDatum(reader->tree.segment));
		ScanKeyInit(&keys[1], 2, BTEqualStrategyNumber, F_INT8EQ,
					Int64GetDatum(reader->tree.cuboid));
		ScanKeyInit(&keys[2], 3, BTGreaterEqualStrategyNumber, F_INT8GE, Int64GetDatum(number));
		ScanKeyInit(&keys[3], 3, BTLessEqualStrategyNumber, F_INT8LE, Int64GetDatum(reader->last));
		index_rescan(reader->scan, keys, lengthof(keys), NULL, 0);
	}
	if (!index_getnext_slot(reader->scan, ForwardScanDirection, reader->row) ||
		DatumGetInt64(column_of_row(reader, COLUMN_BLOCK)) != number)
		ereport(ERROR, errcode(ERRCODE_DATA_CORRUPTED),
				errmsg("stored block " INT64_FORMAT " is missing", number), errhint_rebuild());
	reader->current = number;
	return bytea_to_bytes(column_of_row(reader, COLUMN_PAYLOAD));
}

static void
unpack_summaries(LayerReader *reader)
{
	const CellBlock *block = reader->summary_block;
	CellBuffer *buffer = reader->summaries;

	buffer->cells.count = 0;
	buffer_reserve(buffer, block->count);
	for (int key = 0; key < block->key_count; key++)
		if (reader->tested_keys >> key % reader->block->key_count & 1)
			column_read_keys(&block->keys[key], block->count, buffer->cells.keys[key]);
	column_read_words(&block->slots[0], block->count, buffer_words(buffer, 0));
	buffer->cells.count = block->count;
}

static void
descend(LayerReader *reader, Bytes payload)
{
	int key_count = reader->block->key_count;
	bool wanted[BATCH_CELLS];

	if (reader->summary_block == NULL)
	{
		reader->summary_block = block_create(2 * key_count, &summary_layout);
		reader->summaries = buffer_create(2 * key_count, &summary_layout);
	}
	reader->summary_block->seal = seal_of(&reader->tree, reader->current);
	block_parse(reader->summary_block, payload);
	unpack_summaries(reader);

	const Cells *summaries = &reader->summaries->cells;
	const uint64 *children = buffer_words(reader->summaries, 0);

	memset(wanted, true, summaries->count);
	if (reader->test != NULL)
		reader->test(reader->argument, summaries->keys, summaries->keys + key_count,
					 summaries->count, wanted);
	for (int i = summaries->count - 1; i >= 0; i--)
	{
		/* A child is written before its parent, so even a damaged tree has no cycle. */
		require_stored(children[i] < (uint64) reader->current, "summary");
		if (wanted[i])
			reader->waiting = lappend_int(reader->waiting, (int) children[i]);
	}
}

const CellBlock *
layer_next(LayerReader *reader)
{
	MemoryContext caller = MemoryContextSwitchTo(reader->context);
	const CellBlock *found = NULL;

	while (found == NULL && reader->waiting != NIL)
	{
		Bytes payload = fetch_block(reader, llast_int(reader->waiting));

		CHECK_FOR_INTERRUPTS();
		reader->waiting = list_delete_last(reader->waiting);
		if (block_height(payload) > 0)
			descend(reader, payload);
		else
		{
			reader->block->seal = seal_of(&reader->tree, reader->current);
			block_parse(reader->block, payload);
			found = reader->block;
		}
	}
	MemoryContextSwitchTo(caller);
	return found;
}

Bytes
layer_states(LayerReader *reader, size_t offset, int64 length)
{
	Datum states = column_of_row(reader, COLUMN_STATES_BYTES);

	Assert(reader->current >= 0);
	return bytea_to_bytes(PointerGetDatum(PG_DETOAST_DATUM_SLICE(
		states, Min(offset, (size_t) PG_INT32_MAX), Min(length, PG_INT32_MAX))));
}

void
layer_copy(LayerReader *reader, Run *run)
{
	MemoryContext context =
		AllocSetContextCreate(CurrentMemoryContext, "cuboid block", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(context);

	for (const CellBlock *block; (block = layer_next(reader)) != NULL; MemoryContextReset(context))
	{
		size_t length = block->payload.length;
		uint8 *payload = memcpy(palloc(length), block->payload.data, length);
		Bytes states = layer_states(reader, 0, -1);

		require_stored(states.length == block_states_offset(block, block->layout->count), "state");
		block_seal(payload, length, block->seal);
		run_add_block(run, bytes_of(payload, length), states, block->count);
	}
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(context);
}

void
layer_close(LayerReader *reader)
{
	ExecDropSingleTupleTableSlot(reader->row);
	index_endscan(reader->scan);
	index_close(reader->index, NoLock);
	table_close(reader->table, NoLock);
}
