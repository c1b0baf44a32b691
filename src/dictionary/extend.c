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
#include "base/table.h"
#include "dictionary/extend.h"
#include "dictionary/trie.h"

/* A query that wants one value fetches one piece, so pieces are small. */
#define MAX_PIECE_VALUES 16384
#define MAX_PIECE_BYTES (256 * 1024)

/* The row of a piece may hold a value three times, and must stay below 1 GB. */
#define MAX_VALUE_MB 256

/* A run that is being merged. */
typedef struct Cursor
{
	ValueRun *run;
	Spool *values;
	Spool *codes;
	uint32 number;
	Bytes current;
} Cursor;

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

ValueRun
value_run_create(FileSet *files, const ValueTable *values)
{
	uint32 *numbers = value_table_sorted(values);
	Spool *spool = spool_create(files);
	StringInfoData record;

	initStringInfo(&record);
	for (uint32 i = 0; i < value_table_count(values); i++)
	{
		Bytes value = value_table_get(values, numbers[i]);

		resetStringInfo(&record);
		appendBinaryStringInfoNT(&record, (const char *) &numbers[i], sizeof(uint32));
		appendBinaryStringInfoNT(&record, (const char *) value.data, (int) value.length);
		spool_write(spool, bytes_of(record.data, record.len));
	}
	pfree(record.data);
	pfree(numbers);
	return (ValueRun){.count = value_table_count(values), .values = spool_park(spool)};
}

/* False at the end, where the run gets its codes. */
static bool
advance(Cursor *cursor, FileSet *files)
{
	Bytes record;

	if (!spool_read(cursor->values, &record))
	{
		spool_close(cursor->values);
		spool_discard(files, cursor->run->values);
		cursor->run->codes = spool_park(cursor->codes);
		return false;
	}
	cursor->number = *(const uint32 *) record.data;
	cursor->current = bytes_of(record.data + sizeof(uint32), record.length - sizeof(uint32));
	return true;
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

	if (value.length > (size_t) MAX_VALUE_MB * 1024 * 1024)
		ereport(
			ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
			errmsg("a value of a dimension or a distinct count is longer than %d MB", MAX_VALUE_MB),
			errhint("Use a hash or a prefix of the value instead."));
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
	return bytes_compare(((Cursor *) DatumGetPointer(b))->current,
						 ((Cursor *) DatumGetPointer(a))->current);
}

uint32
dictionary_extend(Dictionary *dictionary, FileSet *files, List *runs)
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
		Cursor *cursor = palloc(sizeof(Cursor));

		*cursor = (Cursor){
			.run = run, .values = spool_open(files, run->values), .codes = spool_create(files)};
		if (advance(cursor, files))
			binaryheap_add(heap, PointerGetDatum(cursor));
	}
	while (!binaryheap_empty(heap))
	{
		Cursor *cursor = (Cursor *) DatumGetPointer(binaryheap_first(heap));
		uint32 answer[] = {cursor->number, code_for(&writer, cursor->current)};

		spool_write(cursor->codes, bytes_of(answer, sizeof(answer)));
		if (advance(cursor, files))
			binaryheap_replace_first(heap, PointerGetDatum(cursor));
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
value_run_codes(FileSet *files, const ValueRun *run)
{
	uint32 *codes = palloc_extended((run->count + 1) * sizeof(uint32), MCXT_ALLOC_HUGE);
	Spool *answers = spool_open(files, run->codes);

	codes[0] = NULL_CODE;
	for (Bytes record; spool_read(answers, &record);)
		codes[((const uint32 *) record.data)[0]] = ((const uint32 *) record.data)[1];
	spool_close(answers);
	return codes;
}
