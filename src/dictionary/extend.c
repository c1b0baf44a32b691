/*
 * extend.c
 *	  Giving codes to the values that a build has seen.
 *
 * The runs are merged, so a column may have far more distinct values than memory holds.
 */
#include "postgres.h"

#include "lib/binaryheap.h"
#include "utils/memutils.h"

#include "base/compat.h"
#include "base/spool.h"
#include "base/table.h"
#include "dictionary/extend.h"
#include "dictionary/trie.h"

/* A query that wants one value fetches one piece, so pieces are small. */
#define MAX_PIECE_VALUES 16384
#define MAX_PIECE_BYTES (256 * 1024)

struct ValueRun
{
	uint32 count;
	Spool *values;	/* ascending */
	Spool *answers; /* the values' numbers as one record, then a record with each one's code */
	Bytes current;
};

/* The piece being filled. */
typedef struct PieceWriter
{
	Dictionary *dictionary;
	Relation table;
	MemoryContext context;
	uint32 next_code;
	Piece piece;
	TrieBuilder *trie; /* NULL once a run has grown too long to become a trie */
	size_t bytes;
	StringInfoData last;
} PieceWriter;

ValueRun *
value_run_create(const ValueTable *values)
{
	ValueRun *run = palloc(sizeof(ValueRun));
	uint32 *numbers = value_table_sorted(values);

	run->count = value_table_count(values);
	run->values = spool_create(NULL);
	run->answers = spool_create(NULL);
	for (uint32 i = 0; i < run->count; i++)
		spool_write(run->values, value_table_get(values, numbers[i]));
	spool_write(run->answers, bytes_of(numbers, run->count * sizeof(uint32)));
	pfree(numbers);
	return run;
}

static void
finish_piece(PieceWriter *writer)
{
	Piece *piece = &writer->piece;
	StringInfoData trie;

	if (piece->count == 0)
		return;
	piece->high = bytes_of(writer->last.data, writer->last.len);
	if (!piece->is_run)
	{
		initStringInfo(&trie);
		trie_builder_finish(writer->trie, &trie);
		piece->trie = bytes_of(trie.data, trie.len);
	}
	piece_insert(writer->table, writer->dictionary->id, piece);
	piece->count = 0;
	MemoryContextReset(writer->context);
}

static uint32
append_value(PieceWriter *writer, Bytes value)
{
	Piece *piece = &writer->piece;
	MemoryContext caller = MemoryContextSwitchTo(writer->context);
	bool extends_run = piece->count > 0 && piece->is_run &&
					   bytes_to_integer(value) == bytes_to_integer(piece->low) + piece->count;

	if (writer->next_code == MAX_CODE_LIMIT)
		ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
				errmsg("a column has more than %u distinct values", MAX_CODE_LIMIT - 1),
				errhint("A forced build of the whole cube forgets values that no row has."));

	if (piece->count >= MAX_PIECE_VALUES || writer->bytes >= MAX_PIECE_BYTES)
	{
		writer->trie = extends_run ? NULL : writer->trie;
		if (!extends_run)
			finish_piece(writer);
	}
	if (piece->count == 0)
	{
		*piece = (Piece){.first_code = writer->next_code,
						 .low = bytea_to_bytes(bytes_to_bytea(value)),
						 .is_run = writer->dictionary->codec.by_value};
		writer->trie = trie_builder_create();
		writer->bytes = 0;
	}
	else
		piece->is_run = extends_run;

	if (writer->trie != NULL)
		trie_builder_add(writer->trie, value);
	piece->count++;
	writer->bytes += value.length;
	resetStringInfo(&writer->last);
	appendBinaryStringInfo(&writer->last, (const char *) value.data, (int) value.length);
	MemoryContextSwitchTo(caller);
	return writer->next_code++;
}

static uint32
code_for(PieceWriter *writer, Bytes value)
{
	if (writer->piece.count > 0 &&
		bytes_compare(value, bytes_of(writer->last.data, writer->last.len)) == 0)
		return writer->next_code - 1;

	uint32 code = dictionary_find(writer->dictionary, value);

	return code != NULL_CODE ? code : append_value(writer, value);
}

static int
lowest_first(Datum a, Datum b, void *unused)
{
	return bytes_compare(((ValueRun *) DatumGetPointer(b))->current,
						 ((ValueRun *) DatumGetPointer(a))->current);
}

uint32
dictionary_extend(Dictionary *dictionary, List *runs)
{
	binaryheap *heap = binaryheap_allocate(list_length(runs), lowest_first, NULL);
	PieceWriter writer = {
		.dictionary = dictionary,
		.table = own_table_open(DATA_SCHEMA, dictionary->table_name, RowExclusiveLock),
		.context =
			AllocSetContextCreate(CurrentMemoryContext, "cuboid piece", ALLOCSET_DEFAULT_SIZES),
		.next_code = dictionary->code_limit};

	initStringInfo(&writer.last);
	pieces_truncate(writer.table, dictionary->snapshot, dictionary->id, dictionary->code_limit);
	foreach_ptr(ValueRun, run, runs)
	{
		spool_rewind(run->values);
		if (spool_read(run->values, &run->current))
			binaryheap_add(heap, PointerGetDatum(run));
	}
	while (!binaryheap_empty(heap))
	{
		ValueRun *run = (ValueRun *) DatumGetPointer(binaryheap_first(heap));
		uint32 code = code_for(&writer, run->current);

		spool_write(run->answers, bytes_of(&code, sizeof(code)));
		if (spool_read(run->values, &run->current))
			binaryheap_replace_first(heap, PointerGetDatum(run));
		else
			binaryheap_remove_first(heap);
	}

	MemoryContext caller = MemoryContextSwitchTo(writer.context);

	finish_piece(&writer);
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(writer.context);
	table_close(writer.table, NoLock);
	return writer.next_code;
}

uint32 *
value_run_codes(ValueRun *run)
{
	uint32 *codes = palloc_extended((run->count + 1) * sizeof(uint32), MCXT_ALLOC_HUGE);
	uint32 *numbers = palloc_extended(run->count * sizeof(uint32), MCXT_ALLOC_HUGE);
	Bytes record;

	spool_rewind(run->answers);
	spool_read(run->answers, &record);
	memcpy(numbers, record.data, record.length);
	codes[0] = NULL_CODE;
	for (uint32 i = 0; spool_read(run->answers, &record); i++)
		codes[numbers[i]] = *(const uint32 *) record.data;

	pfree(numbers);
	spool_close(run->values);
	spool_close(run->answers);
	pfree(run);
	return codes;
}
