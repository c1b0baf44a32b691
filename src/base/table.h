/*
 * table.h
 *	  Access to the extension's own tables, below the permission layer.  Each has one index.
 */
#ifndef CUBOID_TABLE_H
#define CUBOID_TABLE_H

#include "access/genam.h"
#include "access/table.h"
#include "utils/rel.h"

#include "base/bytes.h"

#define CATALOG_SCHEMA "cuboid"
#define DATA_SCHEMA "cuboid_data"

/* InvalidOid if there is no such relation, or no such schema. */
extern Oid own_relid(const char *schema, const char *name);
extern Relation own_table_open(const char *schema, const char *name, LOCKMODE lock);
extern Oid own_table_index(Relation table);

/* From a sequence in the catalog's schema. */
extern int64 own_sequence_next(const char *name);

/* "nulls" may be NULL. */
extern void row_insert(Relation table, Datum *values, bool *nulls);
extern void row_update(Relation table, HeapTuple row, AttrNumber column, Datum value);

/* Visits the rows whose first columns, all bigint, have the given values. */
extern SysScanDesc rows_begin(Relation table, Snapshot snapshot, const int64 *key, int key_count);
extern void rows_delete(Relation table, Snapshot snapshot, const int64 *key, int key_count);

/* A column that cannot be null. */
extern Datum row_value(Relation table, HeapTuple row, AttrNumber column);

extern Datum bytes_to_bytea(Bytes bytes);
extern Bytes bytea_to_bytes(Datum value);
extern Datum int64s_to_array(const int64 *values, int count);
extern int64 *array_to_int64s(Datum array, int *count);

#endif
