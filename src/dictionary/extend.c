/*
 * extend.c
 *	  Giving codes to the values that a build has seen, and forgetting those of dropped segments.
 *
 * The runs are merged, so a column may have far more distinct values than memory holds.
 */
#include "postgres.h"

#include "lib/binaryheap.h"
#include "utils/memutils.h"
#include "utils/snapmgr.h"

#include "base/compat.h"
#include "base/table.h"
#include "dictionary/extend.h"
#include "dictionary/forest.h"
#include "dictionary/hash_writer.h"
#include "dictionary/piece_writer.h"

/* A run that is being merged. */
typedef struct Cursor
{
	ValueRun *run;
	Spool *values;
	Spool *codes;
	uint32 number;
	Bytes current;
} Cursor;

ValueRun
value_run_create(FileSet *files, const ValueTable *values)
{
	uint32 *numbers = value_table_sorted(values);
	Spool *spool = spool_create(files);
	uint32 count = value_table_count(values);
	StringInfoData record;
	Bytes some[64];

	initStringInfo(&record);
	for (uint32 i = 0; i < count; i++)
	{
		if (i % lengthof(some) == 0)
			value_table_get_some(values, numbers + i, (int) Min(count - i, lengthof(some)), some);

		Bytes value = some[i % lengthof(some)];

		resetStringInfo(&record);
		appendBinaryStringInfoNT(&record, (const char *) &numbers[i], sizeof(uint32));
		appendBinaryStringInfoNT(&record, (const char *) value.data, (int) value.length);
		spool_write(spool, bytes_of(record.data, record.len));
	}
	pfree(record.data);
	pfree(numbers);
	return (ValueRun){.count = count, .values = spool_park(spool)};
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

static int
lowest_first(Datum a, Datum b, void *unused)
{
	return bytes_compare(((Cursor *) DatumGetPointer(b))->current,
						 ((Cursor *) DatumGetPointer(a))->current);
}

static binaryheap *
start_merge(FileSet *files, List *runs)
{
	binaryheap *heap = binaryheap_allocate(list_length(runs), lowest_first, NULL);

	foreach_ptr(ValueRun, run, runs)
	{
		Cursor *cursor = palloc(sizeof(Cursor));

		*cursor = (Cursor){
			.run = run, .values = spool_open(files, run->values), .codes = spool_create(files)};
		if (advance(cursor, files))
			binaryheap_add(heap, PointerGetDatum(cursor));
	}
	return heap;
}

static void
give_codes(Dictionary *dictionary, PieceWriter *writer, FileSet *files, List *runs)
{
	binaryheap *heap = start_merge(files, runs);
	uint32 code = NULL_CODE;
	StringInfoData last;

	initStringInfo(&last);
	while (!binaryheap_empty(heap))
	{
		Cursor *cursor = (Cursor *) DatumGetPointer(binaryheap_first(heap));
		Bytes value = cursor->current;

		if (code == NULL_CODE || bytes_compare(value, bytes_of(last.data, last.len)) != 0)
		{
			code = dictionary_find(dictionary, value);
			if (code == NULL_CODE)
				code = piece_writer_add(writer, value);
			resetStringInfo(&last);
			appendBinaryStringInfo(&last, (const char *) value.data, (int) value.length);
		}
		spool_write(cursor->codes, bytes_of((uint32[]){cursor->number, code}, 2 * sizeof(uint32)));
		if (advance(cursor, files))
			binaryheap_replace_first(heap, PointerGetDatum(cursor));
		else
			binaryheap_remove_first(heap);
	}
	pfree(last.data);
}

/* Enters in the hash index the strays that it lacks: the new ones, and any from version 0.1.0. */
static void
index_strays(RowAccess access, const Codec *codec, uint32 code_limit, int64 job)
{
	Forest *forest = forest_load(&access, codec, code_limit);

	access.owner = forest->context;
	if (forest->unindexed != NIL)
	{
		HashWriter *writer = hash_writer_create(&access);

		foreach_ptr(Piece, piece, forest->unindexed)
			for (uint32 code = piece->first_code; code < piece->first_code + piece->count; code++)
				hash_writer_add(writer, piece_value(&access, piece, code, &forest->scratch), code);
		hash_writer_finish(writer, code_limit, job);
	}
	MemoryContextDelete(forest->context);
}

static void
truncate_dictionary(const RowAccess *access, uint32 code_limit)
{
	pieces_truncate(access, code_limit);
	hash_index_truncate(access, code_limit);
}

uint32
dictionary_extend(const Dictionary *dictionary, FileSet *files, List *runs, int64 job)
{
	RowAccess access = {
		.table_name = dictionary->table_name, .snapshot = SnapshotSelf, .id = dictionary->id};
	PieceWriter *writer = piece_writer_create(&access, dictionary->code_limit,
											  dictionary->codec.by_value, dictionary->encoding);
	Dictionary before = *dictionary;

	/* Whatever lies past the limit was of segments that are gone. */
	truncate_dictionary(&access, dictionary->code_limit);

	/* A forest of its own frees the cache at once, and leaves none for each build of a transaction.
	 */
	before.snapshot = SnapshotSelf;
	before.forest = forest_load(&access, &dictionary->codec, dictionary->code_limit);
	give_codes(&before, writer, files, runs);

	uint32 code_limit = piece_writer_finish(writer);
	bool may_lack_strays = code_limit > dictionary->code_limit || before.forest->unindexed != NIL;

	MemoryContextDelete(before.forest->context);
	if (may_lack_strays)
		index_strays(access, &dictionary->codec, code_limit, job);
	return code_limit;
}

void
dictionaries_trim(const char *table_name, int64 generation, const int64 *code_limits, int count)
{
	/* Rebuilding is how one recovers from the loss of the table. */
	if (!OidIsValid(own_relid(DATA_SCHEMA, table_name)))
		return;
	rows_keep_generation(table_name, generation);
	for (int attribute = 0; attribute < count; attribute++)
		truncate_dictionary(&(RowAccess){.table_name = table_name,
										 .snapshot = SnapshotSelf,
										 .id = {.generation = generation, .attribute = attribute}},
							code_limits[attribute]);
}

uint32 *
value_run_codes(FileSet *files, const ValueRun *run)
{
	uint32 *codes = palloc_extended((run->count + 1) * sizeof(uint32), MCXT_ALLOC_HUGE);
	Spool *answers = spool_open(files, run->codes);

	codes[0] = NULL_CODE;
	for (Bytes record; spool_read(answers, &record);)
	{
		const uint32 *answer = (const uint32 *) record.data;

		Assert(answer[0] > 0 && answer[0] <= run->count && answer[1] != NULL_CODE);
		codes[answer[0]] = answer[1];
	}
	spool_close(answers);
	return codes;
}
