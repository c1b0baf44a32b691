/*
 * table.h
 *	  Access to the extension's own tables, below the permission layer.
 *
 * Each is a heap whose key is its first columns, which are bigint.
 */
#ifndef CUBOID_TABLE_H
#define CUBOID_TABLE_H

#include "access/genam.h"
#include "access/heapam.h"
#include "access/table.h"
#include "catalog/pg_type_d.h"
#include "utils/rel.h"

#include "base/bytes.h"

#define CATALOG_SCHEMA "cuboid"
#define DATA_SCHEMA "cuboid_data"

/* Neighbouring columns of one type.  COLUMNS({INT8OID, 3}, {BYTEAOID, 2}) describes a table. */
typedef struct ColumnRun
{
	Oid type;
	int count;
} ColumnRun;

#define COLUMNS(...) ((const ColumnRun[]){__VA_ARGS__, {0}})

/* InvalidOid if there is no such relation, or no such schema. */
extern Oid own_relid(const char *schema, const char *name);

/*
 * An error if the table is missing, or cannot be read safely; with RowExclusiveLock, or written.
 * Outside the catalog's schema the columns are left to own_table_check().
 */
extern Relation own_table_open(const char *schema, const char *name, LOCKMODE lock);

/* An error unless the table begins with these columns and, for writing, has no others. */
extern void own_table_check(Relation table, const ColumnRun *columns, bool for_writing);

/* The same for a table in the catalog's schema, whose columns are known. */
extern void catalog_table_check(Relation table, bool for_writing);

/* A valid index on the table's key, or an error. */
extern Oid own_table_index(Relation table);

/* The function in the catalog's schema that has these arguments. */
extern Oid own_function(const char *name, const Oid *types, int count, bool missing_ok);

/* From a sequence in the catalog's schema. */
extern int64 own_sequence_next(const char *name);

/* Adds a row, and its entry in every index.  "nulls" may be NULL. */
extern void row_insert(Relation table, const Datum *values, const bool *nulls);

/* The same with the last arguments of heap_insert().  Returns the row's length. */
extern uint32 row_insert_as(Relation table, const Datum *values, const bool *nulls,
							CommandId command, int options, BulkInsertState bulk);

/*
 * Visits, in key order, the rows whose first columns have the given values.  A NULL snapshot sees
 * the latest committed rows and our own.  End the scan with systable_endscan().
 */
extern SysScanDesc rows_begin(Relation table, Snapshot snapshot, const int64 *key, int key_count);
extern void rows_delete(Relation table, Snapshot snapshot, const int64 *key, int key_count);

/* A column, from 1, that cannot be null.  The value points into the row. */
extern Datum row_value(Relation table, HeapTuple row, AttrNumber column);

extern Datum bytes_to_bytea(Bytes bytes);

/* Points into the value, unless that had to be fetched or decompressed. */
extern Bytes bytea_to_bytes(Datum value);

extern Datum int64s_to_array(const int64 *values, int count);
extern int64 *array_to_int64s(Datum array, int *count);

#endif
