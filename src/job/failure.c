/*
 * failure.c
 *	  Why the background worker last failed on a cube, and when it tries again.
 */
#include "postgres.h"

#include "access/xact.h"
#include "utils/builtins.h"
#include "utils/timestamp.h"

#include "base/table.h"
#include "base/version.h"
#include "job/failure.h"

#define FAILURE_CATALOG "failure_catalog"

/* The wait starts at a second, and doubles up to about four minutes. */
#define MAX_DOUBLINGS 8

enum
{
	COLUMN_COUNT = 2,
	COLUMN_RETRY_AT,
	COLUMN_MESSAGE
};

Failure
failure_read(int64 cube_id)
{
	Relation table = own_table_open(CATALOG_SCHEMA, FAILURE_CATALOG, AccessShareLock);
	SysScanDesc scan = rows_begin(table, NULL, &cube_id, 1);
	HeapTuple row = systable_getnext(scan);
	Failure failure = {0};

	if (row != NULL)
		failure = (Failure){DatumGetInt32(row_value(table, row, COLUMN_COUNT)),
							DatumGetTimestampTz(row_value(table, row, COLUMN_RETRY_AT)),
							TextDatumGetCString(row_value(table, row, COLUMN_MESSAGE))};
	systable_endscan(scan);
	table_close(table, AccessShareLock);
	return failure;
}

Failure
failure_record(int64 cube_id, const char *message)
{
	int earlier = failure_read(cube_id).count;
	Failure failure = {earlier + 1,
					   GetCurrentTimestamp() + (USECS_PER_SEC << Min(earlier, MAX_DOUBLINGS)),
					   pstrdup(message)};
	Relation table = own_table_open(CATALOG_SCHEMA, FAILURE_CATALOG, RowExclusiveLock);

	rows_delete(table, NULL, &cube_id, 1);
	row_insert(table,
			   (Datum[]){Int64GetDatum(cube_id), Int32GetDatum(failure.count),
						 TimestampTzGetDatum(failure.retry_at), CStringGetTextDatum(message)},
			   NULL);
	table_close(table, NoLock);
	CommandCounterIncrement();
	return failure;
}

void
failure_forget(int64 cube_id)
{
	if (!sql_is_current() || failure_read(cube_id).count == 0)
		return;

	Relation table = own_table_open(CATALOG_SCHEMA, FAILURE_CATALOG, RowExclusiveLock);

	rows_delete(table, NULL, &cube_id, 1);
	table_close(table, NoLock);
	CommandCounterIncrement();
}
