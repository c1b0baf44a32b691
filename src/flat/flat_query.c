/*
 * flat_query.c
 *	  Which rows of the fact table to read.
 */
#include "postgres.h"

#include "access/sysattr.h"
#include "access/table.h"
#include "catalog/pg_am.h"
#include "catalog/pg_inherits.h"
#include "catalog/pg_operator.h"
#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "storage/bufmgr.h"
#include "utils/rel.h"

#include "base/compat.h"
#include "flat/flat_query.h"

SourceQuery *
flat_query(const Model *model, SourceSet sources, const Range *ranges, int count)
{
	SourceQuery *query = source_query_create(model, sources);

	foreach_ptr(Expr, condition, model->filter)
		source_query_require(query, condition);
	source_query_within(query, ranges, count);
	return query;
}

static Expr *
compare_with_block(Oid operator, BlockNumber block)
{
	ItemPointer bound = palloc(sizeof(ItemPointerData));

	ItemPointerSet(bound, block, FirstOffsetNumber);
	return make_opclause(operator, BOOLOID, false,
						 (Expr *) makeVar(FACT_SOURCE + 1, SelfItemPointerAttributeNumber, TIDOID,
										  -1, InvalidOid, 0),
						 (Expr *) makeConst(TIDOID, -1, InvalidOid, sizeof(ItemPointerData),
											PointerGetDatum(bound), false, false),
						 InvalidOid, InvalidOid);
}

void
flat_query_limit(SourceQuery *query, BlockNumber first, BlockNumber end)
{
	if (first > 0)
		source_query_require(query, compare_with_block(TIDGreaterEqOperator, first));
	if (BlockNumberIsValid(end))
		source_query_require(query, compare_with_block(TIDLessOperator, end));
}

double
flat_expected_rows(const Model *model, const Range *ranges, int count)
{
	return source_query_rows(
		flat_query(model, model->filter_sources | axis_lookups(model) | source_bit(FACT_SOURCE),
				   ranges, count));
}

BlockNumber
flat_shareable_blocks(const Model *model)
{
	BlockNumber most = 0;

	foreach_oid(relid,
				find_all_inheritors(model->sources[FACT_SOURCE].relid, AccessShareLock, NULL))
	{
		Relation table = table_open(relid, NoLock);
		bool is_parent = table->rd_rel->relkind == RELKIND_PARTITIONED_TABLE;
		bool is_heap = !is_parent && table->rd_rel->relam == HEAP_TABLE_AM_OID;

		if (is_heap)
			most = Max(most, RelationGetNumberOfBlocks(table));
		table_close(table, NoLock);
		if (!is_heap && !is_parent)
			return 0;
	}
	return most;
}
