/*
 * rows.c
 *	  The rows of a cube's dictionary table.
 *
 * The checksum column covers the head.  The body is followed by a checksum of its own, which covers
 * the head too, so that either can be read without the other.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/xact.h"
#include "catalog/indexing.h"
#include "fmgr.h"
#include "miscadmin.h"
#include "utils/fmgroids.h"
#include "utils/snapmgr.h"

#include "base/compat.h"
#include "base/corrupt.h"
#include "base/hash.h"
#include "base/table.h"
#include "dictionary/rows.h"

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

static const ColumnRun *const columns =
	COLUMNS({INT8OID, 4}, {BYTEAOID, 2}, {INT8OID, 1}, {BYTEAOID, 1});

static Relation
open_table(const char *name, LOCKMODE lock)
{
	Relation table = own_table_open(DATA_SCHEMA, name, lock);

	own_table_check(table, columns, lock == RowExclusiveLock);
	return table;
}

static uint64
head_checksum(const RowAccess *access, Series series, RowHead head)
{
	uint64 sum =
		digest_number(access->id.generation, (access->id.attribute + series) << 1 | !head.has_body);

	sum = digest_number(sum, (uint64) head.first << 32 | head.count);
	return digest_bytes(digest_bytes(sum, head.low), head.high);
}

void
rows_require_sound(const RowAccess *access, bool sound)
{
	if (!sound)
		ereport(ERROR, errcode(ERRCODE_DATA_CORRUPTED),
				errmsg("dictionary table \"%s\" is corrupt", access->table_name),
				errhint_rebuild());
}

static Datum
sealed_body(Bytes body, uint64 seed)
{
	size_t size = VARHDRSZ + body.length + sizeof(uint64);
	bytea *sealed = palloc(size);

	SET_VARSIZE(sealed, size);
	if (body.length > 0)
		memcpy(VARDATA(sealed), body.data, body.length);
	store_u64((uint8 *) VARDATA(sealed) + body.length, digest_bytes(seed, body));
	return PointerGetDatum(sealed);
}

void
series_insert(const RowAccess *access, Series series, RowHead head, Bytes body)
{
	Relation table = open_table(access->table_name, RowExclusiveLock);
	uint64 checksum = head_checksum(access, series, head);
	Datum values[] = {Int64GetDatum(access->id.generation),
					  Int64GetDatum(access->id.attribute + series),
					  Int64GetDatum(head.first),
					  Int64GetDatum(head.count),
					  bytes_to_bytea(head.low),
					  bytes_to_bytea(head.high),
					  UInt64GetDatum(checksum),
					  sealed_body(body, checksum)};
	bool nulls[COLUMN_TRIE] = {[COLUMN_TRIE - 1] = !head.has_body};

	row_insert(table, values, nulls);
	table_close(table, NoLock);
	pfree(DatumGetPointer(values[COLUMN_LOW - 1]));
	pfree(DatumGetPointer(values[COLUMN_HIGH - 1]));
	pfree(DatumGetPointer(values[COLUMN_TRIE - 1]));
}

static SysScanDesc
series_begin(Relation table, const RowAccess *access, Series series, const int64 *first)
{
	int64 key[] = {access->id.generation, access->id.attribute + series, first ? *first : 0};

	return rows_begin(table, access->snapshot, key, first ? 3 : 2);
}

/* The copy starts an allocation, in the current memory context. */
static Bytes
copy_of_column(Relation table, HeapTuple row, AttrNumber column)
{
	Datum stored = row_value(table, row, column);
	struct varlena *plain = PG_DETOAST_DATUM_PACKED(stored);
	size_t length = VARSIZE_ANY_EXHDR(plain);
	bool is_copy = PointerGetDatum(plain) != stored;

	return bytes_of(memmove(is_copy ? plain : palloc(length), VARDATA_ANY(plain), length), length);
}

static int
by_key(const void *a, const void *b)
{
	return ((const RowHead *) a)->first < ((const RowHead *) b)->first ? -1 : 1;
}

RowHead *
series_list(const RowAccess *access, Series series, uint32 limit, int *count)
{
	Relation table = open_table(access->table_name, AccessShareLock);
	SysScanDesc scan = series_begin(table, access, series, NULL);
	size_t capacity = 4;
	RowHead *heads = palloc(capacity * sizeof(RowHead));

	*count = 0;
	for (HeapTuple row; (row = systable_getnext(scan)) != NULL;)
	{
		RowHead head = {.first = DatumGetInt64(row_value(table, row, COLUMN_FIRST_CODE)),
						.count = DatumGetInt64(row_value(table, row, COLUMN_COUNT)),
						.low = copy_of_column(table, row, COLUMN_LOW),
						.high = copy_of_column(table, row, COLUMN_HIGH),
						.has_body = !heap_attisnull(row, COLUMN_TRIE, RelationGetDescr(table))};

		CHECK_FOR_INTERRUPTS();
		rows_require_sound(access, head_checksum(access, series, head) ==
									   row_value(table, row, COLUMN_CHECKSUM));
		if (head.first >= limit)
			continue;
		if ((size_t) *count == capacity)
			heads = repalloc_huge(heads, (capacity *= 2) * sizeof(RowHead));
		heads[(*count)++] = head;
	}
	systable_endscan(scan);
	table_close(table, NoLock);

	/* With ignore_system_indexes they come in the order of the heap. */
	qsort(heads, *count, sizeof(RowHead), by_key);
	return heads;
}

Bytes
series_read(const RowAccess *access, Series series, RowHead head)
{
	Relation table = open_table(access->table_name, AccessShareLock);
	SysScanDesc scan = series_begin(table, access, series, &(int64){head.first});
	HeapTuple row = systable_getnext(scan);

	Assert(head.has_body);
	CHECK_FOR_INTERRUPTS();
	rows_require_sound(access, row != NULL);

	Bytes body = copy_of_column(table, row, COLUMN_TRIE);

	systable_endscan(scan);
	table_close(table, NoLock);
	rows_require_sound(access, body.length >= sizeof(uint64));
	body.length -= sizeof(uint64);
	rows_require_sound(access, digest_bytes(head_checksum(access, series, head), body) ==
								   load_u64(body.data + body.length));
	return body;
}

void
series_fetch(const RowAccess *access, Series series, RowHead head, CachedPage **slot)
{
	Bytes body = series_read(access, series, head);

	page_cache_put(access->owner, slot, body);
	pfree(unconstify(uint8 *, body.data));
}

static ScanKeyData
condition(AttrNumber column, StrategyNumber strategy, RegProcedure test, int64 bound)
{
	ScanKeyData key;

	ScanKeyInit(&key, column, strategy, test, Int64GetDatum(bound));
	return key;
}

/* By ranges of the index, since the table has a row for every few hundred values. */
static void
delete_where(const char *table_name, ScanKeyData *conditions, int count)
{
	Relation table = open_table(table_name, RowExclusiveLock);

	/* A command cannot delete what it has inserted. */
	CommandCounterIncrement();

	SysScanDesc scan =
		systable_beginscan(table, own_table_index(table), true, SnapshotSelf, count, conditions);

	for (HeapTuple row; (row = systable_getnext(scan)) != NULL;)
	{
		CHECK_FOR_INTERRUPTS();
		CatalogTupleDelete(table, &row->t_self);
	}
	systable_endscan(scan);
	table_close(table, NoLock);
}

void
series_truncate(const RowAccess *access, Series series, uint32 first)
{
	ScanKeyData conditions[] = {
		condition(COLUMN_GENERATION, BTEqualStrategyNumber, F_INT8EQ, access->id.generation),
		condition(COLUMN_ATTRIBUTE, BTEqualStrategyNumber, F_INT8EQ, access->id.attribute + series),
		condition(COLUMN_FIRST_CODE, BTGreaterEqualStrategyNumber, F_INT8GE, first)};

	Assert(access->snapshot == SnapshotSelf);
	delete_where(access->table_name, conditions, lengthof(conditions));
}

void
rows_keep_generation(const char *table_name, int64 generation)
{
	ScanKeyData earlier = condition(COLUMN_GENERATION, BTLessStrategyNumber, F_INT8LT, generation);
	ScanKeyData later = condition(COLUMN_GENERATION, BTGreaterStrategyNumber, F_INT8GT, generation);

	delete_where(table_name, &earlier, 1);
	delete_where(table_name, &later, 1);
}
