/*
 * partition_range.c
 *	  The positions that the rows of a partition can have.
 */
#include "postgres.h"

#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/partcache.h"
#include "utils/syscache.h"
#include "utils/typcache.h"

#include "base/compat.h"
#include "freshness/partition_range.h"

/* Whether the partition key starts with the axis's column, in the same order. */
static bool
key_follows_axis(const Axis *axis, Oid fact, Relation parent)
{
	PartitionKey key = RelationGetPartitionKey(parent);
	Var *column = linitial_node(Var, axis_columns(axis));
	char *name = get_attname(fact, column->varattno, false);

	return key->partattrs[0] == get_attnum(RelationGetRelid(parent), name) &&
		   key->partcollation[0] == column->varcollid &&
		   key->partopfamily[0] ==
			   lookup_type_cache(column->vartype, TYPECACHE_BTREE_OPFAMILY)->btree_opf;
}

static PartitionBoundSpec *
partition_bound(Oid partition)
{
	HeapTuple row = SearchSysCache1(RELOID, ObjectIdGetDatum(partition));
	bool isnull = true;
	Datum tree =
		row != NULL ? SysCacheGetAttr(RELOID, row, Anum_pg_class_relpartbound, &isnull) : 0;

	if (isnull)
		elog(ERROR, "relation %u has no partition bound", partition);

	PartitionBoundSpec *bound = stringToNode(TextDatumGetCString(tree));

	ReleaseSysCache(row);
	return bound;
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

Range
partition_range(const Axis *axis, Oid fact, Relation parent, Oid partition, Range range)
{
	if (axis == NULL || !key_follows_axis(axis, fact, parent))
		return range;

	PartitionBoundSpec *bound = partition_bound(partition);

	if (bound->is_default || bound->strategy == PARTITION_STRATEGY_HASH)
		return range;

	Range own = bound->strategy == PARTITION_STRATEGY_LIST ? cover_list(axis, bound->listdatums)
														   : cover_range(axis, bound);

	return (Range){Max(range.start, own.start), Min(range.end, own.end)};
}
