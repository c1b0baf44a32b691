/*
 * demands.c
 *	  The queries that a cube was last optimized for, as rows of cuboid.demand_catalog.
 */
#include "postgres.h"

#include "access/htup_details.h"

#include "base/table.h"
#include "materialize/demands.h"

enum
{
	COLUMN_CUBOID = 2,
	COLUMN_FORMAT,
	COLUMN_WEIGHT
};

void
demands_store(const Store *store, const Demand *demands, int count)
{
	Relation table = own_table_open(CATALOG_SCHEMA, "demand_catalog", RowExclusiveLock);

	rows_delete(table, NULL, &store->id, 1);
	for (int i = 0; i < count; i++)
		row_insert(table,
				   (Datum[]){Int64GetDatum(store->id), UInt64GetDatum(demands[i].cuboid),
							 UInt64GetDatum(store->model->format),
							 Float8GetDatum(demands[i].weight)},
				   NULL);
	table_close(table, NoLock);
}

int
demands_read(const Store *store, Snapshot snapshot, Demand *demands)
{
	Relation table = own_table_open(CATALOG_SCHEMA, "demand_catalog", AccessShareLock);
	SysScanDesc scan = rows_begin(table, snapshot, &store->id, 1);
	int count = 0;

	for (HeapTuple row; count < MAX_OBSERVED_DEMANDS && (row = systable_getnext(scan)) != NULL;)
		if (DatumGetUInt64(row_value(table, row, COLUMN_FORMAT)) == store->model->format)
			demands[count++] = (Demand){DatumGetUInt64(row_value(table, row, COLUMN_CUBOID)),
										DatumGetFloat8(row_value(table, row, COLUMN_WEIGHT))};
	systable_endscan(scan);
	table_close(table, NoLock);
	return count;
}
