/*
 * table.c
 *	  Access to the extension's own tables, below the permission layer.
 *
 * This goes around the executor too, so it takes for granted what the executor would look up: a
 * heap, these columns, plain indexes and no triggers to fire.  A superuser or a tool can change any
 * of that, and gets an error before it does harm.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/tableam.h"
#include "access/xact.h"
#include "catalog/indexing.h"
#include "catalog/namespace.h"
#include "catalog/pg_am.h"
#include "catalog/pg_proc.h"
#include "catalog/pg_trigger.h"
#include "catalog/pg_type.h"
#include "commands/sequence.h"
#include "commands/trigger.h"
#include "miscadmin.h"
#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"

#include "base/compat.h"
#include "base/table.h"
#include "base/version.h"

#define MAX_KEY_COLUMNS 3

/* As sql/install declares them. */
static const struct
{
	const char *name;
	const ColumnRun *columns;
} catalog_tables[] = {
	{"marks", COLUMNS({INT8OID, 3})},
	{"change_log", COLUMNS({INT8OID, 3}, {BYTEAOID, 1})},
	{"ledgers", COLUMNS({INT8OID, 2}, {BYTEAOID, 1})},
	{"segment_catalog", COLUMNS({INT8OID, 15}, {INT8ARRAYOID, 6})},
	{"cube_catalog", COLUMNS({INT8OID, 1}, {TEXTOID, 1}, {REGCLASSOID, 2}, {JSONBOID, 1})},
	{"job_catalog", COLUMNS({INT8OID, 2}, {TEXTOID, 1}, {TIMESTAMPTZOID, 1}, {INTERVALOID, 1},
							{INT8OID, 1}, {INT4OID, 2})},
	{"step_catalog", COLUMNS({INT8OID, 3}, {INT4OID, 1}, {TEXTOID, 1}, {INT8OID, 1},
							 {INTERVALOID, 1}, {TEXTOID, 1})},
	{"demand_catalog", COLUMNS({INT8OID, 3}, {FLOAT8OID, 1})},
	{"failure_catalog", COLUMNS({INT8OID, 1}, {INT4OID, 1}, {TIMESTAMPTZOID, 1}, {TEXTOID, 1})},
	{"autopilot_budget", COLUMNS({INT8OID, 1})},
	{"autopilot_accounts",
	 COLUMNS({INT8OID, 1}, {TIMESTAMPTZOID, 1}, {INT8OID, 2}, {FLOAT8OID, 1}, {INT8OID, 1})},
	{"autopilot_queries", COLUMNS({INT8OID, 3}, {FLOAT8OID, 1}, {TIMESTAMPTZOID, 1}, {TEXTOID, 2})},
	{"autopilot_decisions", COLUMNS({INT8OID, 1}, {TIMESTAMPTZOID, 1}, {TEXTOID, 3})},
	{"inherited_collations", COLUMNS({INT8OID, 1}, {TEXTOID, 1})},
};

static char *
qualified_name(Relation table)
{
	return psprintf("%s.%s", get_namespace_name(RelationGetNamespace(table)),
					RelationGetRelationName(table));
}

Oid
own_relid(const char *schema, const char *name)
{
	Oid namespace = get_namespace_oid(schema, true);

	return OidIsValid(namespace) ? get_relname_relid(name, namespace) : InvalidOid;
}

/* A column that was added and dropped again leaves a place at the end of every row. */
static int
column_count(Relation table)
{
	int count = RelationGetNumberOfAttributes(table);

	while (count > 0 && TupleDescAttr(RelationGetDescr(table), count - 1)->attisdropped)
		count--;
	return count;
}

void
own_table_check(Relation table, const ColumnRun *columns, bool for_writing)
{
	int actual = column_count(table);
	int expected = 0;

	for (const ColumnRun *run = columns; run->count > 0; run++)
		for (int i = 0; i < run->count; i++, expected++)
			if (expected == actual ||
				TupleDescAttr(RelationGetDescr(table), expected)->atttypid != run->type)
				ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
						errmsg("table \"%s\" has been altered", qualified_name(table)),
						errdetail("Its column %d must have type %s.", expected + 1,
								  format_type_be(run->type)),
						errhint("Undo the change."));
	if (for_writing && actual > expected)
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("table \"%s\" has been altered", qualified_name(table)),
				errdetail("It must have %d columns.", expected),
				errhint("Drop the columns that were added."));
}

void
catalog_table_check(Relation table, bool for_writing)
{
	for (size_t i = 0; i < lengthof(catalog_tables); i++)
		if (strcmp(catalog_tables[i].name, RelationGetRelationName(table)) == 0)
		{
			own_table_check(table, catalog_tables[i].columns, for_writing);
			return;
		}
	elog(ERROR, "columns of table %s are not listed", qualified_name(table));
}

static bool
has_unique_index(Relation table)
{
	bool found = false;

	foreach_oid(oid, RelationGetIndexList(table))
	{
		Relation index = index_open(oid, AccessShareLock);

		found |= index->rd_index->indisunique;
		index_close(index, AccessShareLock);
	}
	return found;
}

/*
 * pg_repack copies a table, and replays by key what a row trigger has logged meanwhile.  Firing
 * the trigger would not do: the replay commits later than the change, so a snapshot in between
 * would find old segments and none of their marks.  Marks have no key, and so are always written.
 */
static void
refuse_row_triggers(Relation table)
{
	if (table->trigdesc == NULL || !has_unique_index(table))
		return;
	for (int i = 0; i < table->trigdesc->numtriggers; i++)
	{
		const Trigger *trigger = &table->trigdesc->triggers[i];

		if (TRIGGER_FOR_ROW(trigger->tgtype) && trigger->tgenabled != TRIGGER_DISABLED &&
			!trigger->tgisinternal)
			ereport(ERROR, errcode(ERRCODE_OBJECT_IN_USE),
					errmsg("cannot write table \"%s\" while it has trigger \"%s\"",
						   qualified_name(table), trigger->tgname),
					errdetail("The trigger would not fire."),
					errhint("If pg_repack is working on the table, try again when it has finished. "
							"Otherwise drop the trigger."));
	}
}

Relation
own_table_open(const char *schema, const char *name, LOCKMODE lock)
{
	Oid relid = own_relid(schema, name);
	Relation table = OidIsValid(relid) ? try_table_open(relid, lock) : NULL;

	Assert(lock != NoLock);
	if (table == NULL && strcmp(schema, CATALOG_SCHEMA) == 0)
		require_current_sql(psprintf("table \"%s.%s\"", schema, name));
	if (table == NULL)
		ereport(ERROR, errcode(ERRCODE_UNDEFINED_TABLE),
				errmsg("table \"%s.%s\" does not exist", schema, name),
				errhint("If it belongs to a cube, call cube_build() with force => true."));
	if (table->rd_tableam != GetHeapamTableAmRoutine())
		ereport(ERROR, errcode(ERRCODE_WRONG_OBJECT_TYPE),
				errmsg("\"%s\" is not a heap table", qualified_name(table)),
				errhint("Change it with ALTER TABLE ... SET ACCESS METHOD heap."));
	if (strcmp(schema, CATALOG_SCHEMA) == 0)
		catalog_table_check(table, lock >= RowExclusiveLock);
	if (lock >= RowExclusiveLock)
		refuse_row_triggers(table);
	return table;
}

/* Whether its entries are simply columns of every row. */
static bool
is_plain_index(Relation index)
{
	return index->rd_rel->relam == BTREE_AM_OID && index->rd_index->indimmediate &&
		   !index->rd_index->indisexclusion &&
		   heap_attisnull(index->rd_indextuple, Anum_pg_index_indexprs, NULL) &&
		   heap_attisnull(index->rd_indextuple, Anum_pg_index_indpred, NULL);
}

/* Whether it is valid, and sorts by the whole key.  Those of marks and changes are not unique. */
static bool
is_key_index(Relation index)
{
	Form_pg_index form = index->rd_index;

	for (int i = 0; i < form->indnkeyatts; i++)
		if (form->indkey.values[i] != i + 1 || index->rd_indoption[i] != 0)
			return false;
	return form->indisvalid && is_plain_index(index) &&
		   (form->indisunique || form->indnkeyatts >= MAX_KEY_COLUMNS);
}

Oid
own_table_index(Relation table)
{
	List *indexes = RelationGetIndexList(table);

	foreach_oid(oid, indexes)
	{
		Relation index = index_open(oid, AccessShareLock);
		bool is_key = is_key_index(index);

		index_close(index, AccessShareLock);
		if (is_key)
		{
			list_free(indexes);
			return oid;
		}
	}
	ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
			errmsg("table \"%s\" has no valid index on its key", qualified_name(table)),
			errhint("Rebuild the index with REINDEX, or create it again if it was dropped."));
}

Oid
own_function(const char *name, const Oid *types, int count, bool missing_ok)
{
	Oid function = GetSysCacheOid3(PROCNAMEARGSNSP, Anum_pg_proc_oid, CStringGetDatum(name),
								   PointerGetDatum(buildoidvector(types, count)),
								   ObjectIdGetDatum(get_namespace_oid(CATALOG_SCHEMA, true)));

	if (!OidIsValid(function) && !missing_ok)
		elog(ERROR, "function %s.%s is missing", CATALOG_SCHEMA, name);
	return function;
}

int64
own_sequence_next(const char *name)
{
	return nextval_internal(own_relid(CATALOG_SCHEMA, name), false);
}

static void
index_row(Relation table, Relation index, ItemPointer place, const Datum *values, const bool *nulls)
{
	Datum keys[INDEX_MAX_KEYS];
	bool null_keys[INDEX_MAX_KEYS];

	if (!is_plain_index(index))
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("cannot maintain index \"%s\" on %s", RelationGetRelationName(index),
					   qualified_name(table)),
				errhint("Drop the index."));
	for (int i = 0; i < index->rd_index->indnatts; i++)
	{
		keys[i] = values[index->rd_index->indkey.values[i] - 1];
		null_keys[i] = nulls[index->rd_index->indkey.values[i] - 1];
	}
	index_insert(index, keys, null_keys, place, table,
				 index->rd_index->indisunique ? UNIQUE_CHECK_YES : UNIQUE_CHECK_NO, false, NULL);
}

/* During REINDEX CONCURRENTLY, an index that is not valid yet needs its entries too. */
static void
index_row_everywhere(Relation table, ItemPointer place, const Datum *values, const bool *nulls)
{
	List *indexes = RelationGetIndexList(table);

	foreach_oid(oid, indexes)
	{
		Relation index = index_open(oid, RowExclusiveLock);

		if (index->rd_index->indisready)
			index_row(table, index, place, values, nulls);
		index_close(index, NoLock);
	}
	list_free(indexes);
}

uint32
row_insert_as(Relation table, const Datum *values, const bool *nulls, CommandId command,
			  int options, BulkInsertState bulk)
{
	int count = column_count(table);
	int places = RelationGetNumberOfAttributes(table);
	Datum *all_values = palloc(places * sizeof(Datum));
	bool *all_nulls = palloc(places * sizeof(bool));

	Assert(command <= GetCurrentCommandId(false));
	for (int i = 0; i < places; i++)
	{
		all_nulls[i] = i >= count || (nulls != NULL && nulls[i]);
		all_values[i] = all_nulls[i] ? 0 : values[i];
	}

	HeapTuple row = heap_form_tuple(RelationGetDescr(table), all_values, all_nulls);
	uint32 length = row->t_len;

	heap_insert(table, row, command, options, bulk);
	index_row_everywhere(table, &row->t_self, all_values, all_nulls);
	heap_freetuple(row);
	pfree(all_values);
	pfree(all_nulls);
	return length;
}

void
row_insert(Relation table, const Datum *values, const bool *nulls)
{
	row_insert_as(table, values, nulls, GetCurrentCommandId(true), 0, NULL);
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
	Assert(column >= 1 && column <= RelationGetNumberOfAttributes(table));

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
