/*
 * partitions.c
 *	  The partitions of a table and the positions that their rows can have, read without locks.
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/htup_details.h"
#include "access/table.h"
#include "catalog/pg_class.h"
#include "catalog/pg_inherits.h"
#include "catalog/pg_partitioned_table.h"
#include "miscadmin.h"
#include "nodes/parsenodes.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"
#include "utils/typcache.h"

#include "base/compat.h"
#include "freshness/partitions.h"

static Oid
first_oid(HeapTuple key, AttrNumber column)
{
	bool isnull;

	return ((oidvector *) DatumGetPointer(SysCacheGetAttr(PARTRELID, key, column, &isnull)))
		->values[0];
}

/* Whether the partition key starts with the axis's column, in the same order. */
static bool
key_follows_axis(const Axis *axis, Oid source, Oid parent, bool *changed)
{
	Var *column = linitial_node(Var, axis_columns(axis));
	AttrNumber number = get_attnum(parent, get_attname(source, column->varattno, false));
	HeapTuple key = SearchSysCacheCopy1(PARTRELID, ObjectIdGetDatum(parent));

	if (key == NULL || number == InvalidAttrNumber)
	{
		*changed = true;
		return false;
	}
	return ((Form_pg_partitioned_table) GETSTRUCT(key))->partattrs.values[0] == number &&
		   first_oid(key, Anum_pg_partitioned_table_partcollation) == column->varcollid &&
		   get_opclass_family(first_oid(key, Anum_pg_partitioned_table_partclass)) ==
			   lookup_type_cache(column->vartype, TYPECACHE_BTREE_OPFAMILY)->btree_opf;
}

static Range
cover_list(const Axis *axis, List *values)
{
	Range range = {END_POSITION, NULL_POSITION};

	foreach_node(Const, value, values)
	{
		Range one = value->constisnull
						? (Range){NULL_POSITION, NULL_POSITION + 1}
						: axis_cover(axis, value->constvalue, value->constvalue, true);

		range = (Range){Min(range.start, one.start), Max(range.end, one.end)};
	}
	return range;
}

static Range
cover_range(const Axis *axis, const PartitionBoundSpec *bound)
{
	Const *lower = (Const *) linitial_node(PartitionRangeDatum, bound->lowerdatums)->value;
	Const *upper = (Const *) linitial_node(PartitionRangeDatum, bound->upperdatums)->value;
	bool more_columns = list_length(bound->upperdatums) > 1;
	Range range = {NULL_POSITION + 1, END_POSITION};

	if (lower != NULL)
		range.start = axis_cover(axis, lower->constvalue, lower->constvalue, true).start;
	if (upper != NULL)
		range.end = axis_cover(axis, upper->constvalue, upper->constvalue, more_columns).end;
	return range;
}

static Range
cover_bound(const Axis *axis, const PartitionBoundSpec *bound)
{
	if (bound->is_default || bound->strategy == PARTITION_STRATEGY_HASH)
		return WHOLE_RANGE;
	return bound->strategy == PARTITION_STRATEGY_LIST ? cover_list(axis, bound->listdatums)
													  : cover_range(axis, bound);
}

/* NULL if it is no partition.  "axis" is NULL if the bound says nothing about it. */
static Partition *
describe_partition(Form_pg_inherits link, const Axis *axis)
{
	HeapTuple row = SearchSysCacheCopy1(RELOID, ObjectIdGetDatum(link->inhrelid));
	bool isnull = true;
	Datum bound =
		row != NULL ? SysCacheGetAttr(RELOID, row, Anum_pg_class_relpartbound, &isnull) : 0;

	if (isnull)
		return NULL;

	Partition *partition = palloc(sizeof(Partition));

	*partition = (Partition){
		.relid = link->inhrelid,
		.range = axis ? cover_bound(axis, stringToNode(TextDatumGetCString(bound))) : WHOLE_RANGE,
		.is_partitioned = ((Form_pg_class) GETSTRUCT(row))->relkind == RELKIND_PARTITIONED_TABLE,
		.is_detaching = link->inhdetachpending};
	return partition;
}

List *
partitions_of(Oid parent, const Axis *axis, Oid source, bool *changed)
{
	List *partitions = NIL;
	ScanKeyData key;

	if (axis != NULL && !key_follows_axis(axis, source, parent, changed))
		axis = NULL;
	ScanKeyInit(&key, Anum_pg_inherits_inhparent, BTEqualStrategyNumber, F_OIDEQ,
				ObjectIdGetDatum(parent));

	Relation catalog = table_open(InheritsRelationId, AccessShareLock);
	SysScanDesc scan = systable_beginscan(catalog, InheritsParentIndexId, true, NULL, 1, &key);

	for (HeapTuple row; (row = systable_getnext(scan)) != NULL;)
	{
		Partition *partition = describe_partition((Form_pg_inherits) GETSTRUCT(row), axis);

		CHECK_FOR_INTERRUPTS();
		if (partition != NULL)
			partitions = lappend(partitions, partition);
		else
			*changed = true;
	}
	systable_endscan(scan);
	table_close(catalog, AccessShareLock);
	return partitions;
}
