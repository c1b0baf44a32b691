/*
 * table.c
 *	  Access to the extension's own tables, below the permission layer.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "catalog/indexing.h"
#include "catalog/namespace.h"
#include "catalog/pg_type.h"
#include "commands/sequence.h"
#include "miscadmin.h"
#include "utils/array.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"

#include "base/compat.h"
#include "base/table.h"

#define MAX_KEY_COLUMNS 3

Oid
own_relid(const char *schema, const char *name)
{
	Oid namespace = get_namespace_oid(schema, true);

	return OidIsValid(namespace) ? get_relname_relid(name, namespace) : InvalidOid;
}

Relation
own_table_open(const char *schema, const char *name, LOCKMODE lock)
{
	Oid relid = own_relid(schema, name);
	Relation table = OidIsValid(relid) ? try_table_open(relid, lock) : NULL;

	if (table == NULL)
		ereport(ERROR, errcode(ERRCODE_UNDEFINED_TABLE),
				errmsg("table \"%s.%s\" does not exist", schema, name),
				errhint("If it belongs to a cube, call cube_build() with force => true."));
	return table;
}

Oid
own_table_index(Relation table)
{
	Oid key = RelationGetReplicaIndex(table);

	if (OidIsValid(key))
		return key;
	if (table->rd_indexlist == NIL)
		ereport(ERROR, errcode(ERRCODE_DATA_CORRUPTED),
				errmsg("table \"%s\" has lost its index", RelationGetRelationName(table)));
	return linitial_oid(table->rd_indexlist);
}

int64
own_sequence_next(const char *name)
{
	return nextval_internal(own_relid(CATALOG_SCHEMA, name), false);
}

void
row_insert(Relation table, Datum *values, bool *nulls)
{
	bool *no_nulls = palloc0(RelationGetNumberOfAttributes(table));
	HeapTuple row = heap_form_tuple(RelationGetDescr(table), values, nulls ? nulls : no_nulls);

	CatalogTupleInsert(table, row);
	heap_freetuple(row);
	pfree(no_nulls);
}

void
row_update(Relation table, HeapTuple row, AttrNumber column, Datum value)
{
	int number = column;
	bool isnull = false;

	CatalogTupleUpdate(
		table, &row->t_self,
		heap_modify_tuple_by_cols(row, RelationGetDescr(table), 1, &number, &value, &isnull));
}

SysScanDesc
rows_begin(Relation table, Snapshot snapshot, const int64 *key, int key_count)
{
	ScanKeyData keys[MAX_KEY_COLUMNS];

	Assert(key_count <= MAX_KEY_COLUMNS);
	for (int i = 0; i < key_count; i++)
		ScanKeyInit(&keys[i], (AttrNumber) (i + 1), BTEqualStrategyNumber, F_INT8EQ,
					Int64GetDatum(key[i]));
	return systable_beginscan(table, own_table_index(table), true, snapshot, key_count, keys);
}

void
rows_delete(Relation table, Snapshot snapshot, const int64 *key, int key_count)
{
	SysScanDesc scan = rows_begin(table, snapshot, key, key_count);

	for (HeapTuple row; (row = systable_getnext(scan)) != NULL;)
	{
		CHECK_FOR_INTERRUPTS();
		CatalogTupleDelete(table, &row->t_self);
	}
	systable_endscan(scan);
}

Datum
row_value(Relation table, HeapTuple row, AttrNumber column)
{
	bool isnull;
	Datum value = heap_getattr(row, column, RelationGetDescr(table), &isnull);

	if (isnull)
		ereport(
			ERROR, errcode(ERRCODE_DATA_CORRUPTED),
			errmsg("column %d of table \"%s\" is null", column, RelationGetRelationName(table)));
	return value;
}

Datum
bytes_to_bytea(Bytes bytes)
{
	bytea *value = palloc(VARHDRSZ + bytes.length);

	SET_VARSIZE(value, VARHDRSZ + bytes.length);
	if (bytes.length > 0)
		memcpy(VARDATA(value), bytes.data, bytes.length);
	return PointerGetDatum(value);
}

Bytes
bytea_to_bytes(Datum value)
{
	struct varlena *plain = PG_DETOAST_DATUM_PACKED(value);

	return bytes_of(VARDATA_ANY(plain), VARSIZE_ANY_EXHDR(plain));
}

Datum
int64s_to_array(const int64 *values, int count)
{
	StaticAssertStmt(sizeof(Datum) == sizeof(int64), "cuboid needs a 64-bit platform");
	return PointerGetDatum(
		construct_array((Datum *) values, count, INT8OID, sizeof(int64), true, TYPALIGN_DOUBLE));
}

int64 *
array_to_int64s(Datum array, int *count)
{
	Datum *values;

	deconstruct_array(DatumGetArrayTypeP(array), INT8OID, sizeof(int64), true, TYPALIGN_DOUBLE,
					  &values, NULL, count);
	return (int64 *) values;
}
