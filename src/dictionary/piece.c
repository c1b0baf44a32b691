/*
 * piece.c
 *	  The pieces of a cube's dictionaries, as rows of its dictionary table.
 *
 * The checksum column covers the rest of the row but the trie, whose stored bytes are followed by
 * a checksum of their own, so that the list of pieces can be read without the tries.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "catalog/indexing.h"
#include "fmgr.h"
#include "lib/stringinfo.h"

#include "base/compat.h"
#include "base/corrupt.h"
#include "base/hash.h"
#include "base/table.h"
#include "dictionary/piece.h"
#include "dictionary/trie.h"

enum
{
	COLUMN_GENERATION = 1,
	COLUMN_ATTRIBUTE,
	COLUMN_FIRST_CODE,
	COLUMN_COUNT,
	COLUMN_LOW,
	COLUMN_HIGH,
	COLUMN_CHECKSUM,
	COLUMN_TRIE
};

static const ColumnRun *const piece_columns =
	COLUMNS({INT8OID, 4}, {BYTEAOID, 2}, {INT8OID, 1}, {BYTEAOID, 1});

static uint64
piece_checksum(DictionaryId id, const Piece *piece)
{
	uint64 sum = digest_number(id.generation, id.attribute << 1 | piece->is_run);

	sum = digest_number(sum, (uint64) piece->first_code << 32 | piece->count);
	return digest_bytes(digest_bytes(sum, piece->low), piece->high);
}

static void
require_sound(bool sound, Relation table)
{
	if (!sound)
		ereport(ERROR, errcode(ERRCODE_DATA_CORRUPTED),
				errmsg("dictionary table \"%s\" is corrupt", RelationGetRelationName(table)),
				errhint_rebuild());
}

void
piece_insert(Relation table, DictionaryId id, const Piece *piece)
{
	uint64 checksum = piece_checksum(id, piece);
	bool nulls[COLUMN_TRIE] = {[COLUMN_TRIE - 1] = piece->is_run};
	StringInfoData trie;
	uint8 trailer[8];

	own_table_check(table, piece_columns, true);
	initStringInfo(&trie);
	if (!piece->is_run)
	{
		store_u64(trailer, digest_bytes(checksum, piece->trie));
		appendBinaryStringInfo(&trie, (const char *) piece->trie.data, (int) piece->trie.length);
		appendBinaryStringInfo(&trie, (const char *) trailer, sizeof(trailer));
	}
	row_insert(table,
			   (Datum[]){Int64GetDatum(id.generation), Int64GetDatum(id.attribute),
						 Int64GetDatum(piece->first_code), Int64GetDatum(piece->count),
						 bytes_to_bytea(piece->low), bytes_to_bytea(piece->high),
						 UInt64GetDatum(checksum), bytes_to_bytea(bytes_of(trie.data, trie.len))},
			   nulls);
}

void
pieces_truncate(Relation table, Snapshot snapshot, DictionaryId id, uint32 code_limit)
{
	SysScanDesc scan = rows_begin(table, snapshot, (int64[]){id.generation, id.attribute}, 2);

	for (HeapTuple row; (row = systable_getnext(scan)) != NULL;)
		if (DatumGetInt64(row_value(table, row, COLUMN_FIRST_CODE)) >= code_limit)
			CatalogTupleDelete(table, &row->t_self);
	systable_endscan(scan);
}

static Bytes
copy_of_bytes(Relation table, HeapTuple row, AttrNumber column)
{
	return bytea_to_bytes(PointerGetDatum(PG_DETOAST_DATUM_COPY(row_value(table, row, column))));
}

static int
by_first_code(const void *a, const void *b)
{
	return ((const Piece *) a)->first_code < ((const Piece *) b)->first_code ? -1 : 1;
}

Piece *
pieces_read(Relation table, Snapshot snapshot, DictionaryId id, uint32 code_limit, int *count)
{
	SysScanDesc scan = rows_begin(table, snapshot, (int64[]){id.generation, id.attribute}, 2);
	Piece *pieces = palloc(sizeof(Piece));
	uint64 next_code = 1;

	own_table_check(table, piece_columns, false);
	*count = 0;
	for (HeapTuple row; (row = systable_getnext(scan)) != NULL;)
	{
		Piece piece = {.first_code = DatumGetInt64(row_value(table, row, COLUMN_FIRST_CODE)),
					   .count = DatumGetInt64(row_value(table, row, COLUMN_COUNT)),
					   .low = copy_of_bytes(table, row, COLUMN_LOW),
					   .high = copy_of_bytes(table, row, COLUMN_HIGH),
					   .is_run = heap_attisnull(row, COLUMN_TRIE, RelationGetDescr(table))};

		require_sound(piece_checksum(id, &piece) == row_value(table, row, COLUMN_CHECKSUM), table);
		if (piece.first_code >= code_limit)
			continue;
		pieces = repalloc(pieces, (*count + 1) * sizeof(Piece));
		pieces[(*count)++] = piece;
	}
	systable_endscan(scan);

	qsort(pieces, *count, sizeof(Piece), by_first_code);
	for (int i = 0; i < *count; i++)
	{
		require_sound(pieces[i].first_code == next_code, table);
		next_code += pieces[i].count;
	}
	require_sound(next_code == code_limit, table);
	return pieces;
}

Bytes
piece_read_trie(Relation table, Snapshot snapshot, DictionaryId id, const Piece *piece)
{
	SysScanDesc scan =
		rows_begin(table, snapshot, (int64[]){id.generation, id.attribute, piece->first_code}, 3);
	HeapTuple row = systable_getnext(scan);

	require_sound(row != NULL, table);

	Bytes trie = copy_of_bytes(table, row, COLUMN_TRIE);

	systable_endscan(scan);
	require_sound(trie.length >= sizeof(uint64), table);
	trie.length -= sizeof(uint64);
	require_sound(
		digest_bytes(piece_checksum(id, piece), trie) == load_u64(trie.data + trie.length), table);
	require_sound(trie_count(trie) == piece->count, table);
	return trie;
}

void
pieces_trim(Relation table, Snapshot snapshot, int64 generation, const int64 *code_limits,
			int attribute_count)
{
	SysScanDesc scan = rows_begin(table, snapshot, NULL, 0);

	for (HeapTuple row; (row = systable_getnext(scan)) != NULL;)
	{
		uint64 attribute = DatumGetUInt64(row_value(table, row, COLUMN_ATTRIBUTE));

		if (DatumGetInt64(row_value(table, row, COLUMN_GENERATION)) != generation ||
			attribute >= (uint64) attribute_count ||
			DatumGetInt64(row_value(table, row, COLUMN_FIRST_CODE)) >= code_limits[attribute])
			CatalogTupleDelete(table, &row->t_self);
	}
	systable_endscan(scan);
}
