/*
 * tables.c
 *	  Telling the tables that Citus manages from others, without linking to it.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "catalog/pg_namespace.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"

#include "base/table.h"
#include "citus/tables.h"

/* Of pg_dist_partition. */
#define COLUMN_TABLE 1
#define COLUMN_COLOCATION 4
#define COLUMN_REPLICATION 5
#define REPLICATED_EVERYWHERE 't'

typedef struct Distribution
{
	bool is_citus;
	bool is_reference;
	int colocation; /* shared by the tables whose shards lie together; 0 for none */
} Distribution;

static Distribution
distribution_of(Oid relid)
{
	Oid index = get_relname_relid("pg_dist_partition_logical_relid_index", PG_CATALOG_NAMESPACE);

	if (!OidIsValid(index))
		return (Distribution){0};

	Relation table = own_table_open("pg_catalog", "pg_dist_partition", AccessShareLock);
	Distribution found = {0};
	ScanKeyData key;

	ScanKeyInit(&key, COLUMN_TABLE, BTEqualStrategyNumber, F_OIDEQ, ObjectIdGetDatum(relid));

	SysScanDesc scan = systable_beginscan(table, index, true, NULL, 1, &key);
	HeapTuple row = systable_getnext(scan);

	if (row != NULL)
		found = (Distribution){
			true, DatumGetChar(row_value(table, row, COLUMN_REPLICATION)) == REPLICATED_EVERYWHERE,
			DatumGetInt32(row_value(table, row, COLUMN_COLOCATION))};
	systable_endscan(scan);
	table_close(table, AccessShareLock);
	return found;
}

bool
is_citus_table(Oid relid)
{
	return distribution_of(relid).is_citus;
}

static void
check_lookup(Oid fact_relid, Distribution fact, Oid relid)
{
	Distribution lookup = distribution_of(relid);

	if (!fact.is_citus && lookup.is_citus)
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("local table \"%s\" is joined to Citus table \"%s\"",
					   get_rel_name(fact_relid), get_rel_name(relid)),
				errhint("Distribute the fact table too, and name it first in the definition."));
	if (fact.is_citus && !lookup.is_reference &&
		(!lookup.is_citus || lookup.colocation != fact.colocation))
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("\"%s\" is not beside every shard of table \"%s\"", get_rel_name(relid),
					   get_rel_name(fact_relid)),
				errhint("Make it a reference table, or colocate it with the fact table."));
}

bool
model_is_distributed(const Model *model)
{
	Oid relid = model->sources[FACT_SOURCE].relid;
	Distribution fact = distribution_of(relid);

	for (int i = FACT_SOURCE + 1; i < model->source_count; i++)
		check_lookup(relid, fact, model->sources[i].relid);
	return fact.is_citus;
}
