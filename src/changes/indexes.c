/*
 * indexes.c
 *	  The indexes by which changes are followed.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/relation.h"
#include "catalog/pg_index.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/syscache.h"

#include "base/compat.h"
#include "base/sizes.h"
#include "changes/indexes.h"
#include "flat/lookup_key.h"
#include "query/expr.h"

/* Scanning a table of so many blocks takes about a millisecond. */
#define FEW_BLOCKS 128

AttrNumber
index_leading_column(Oid index)
{
	HeapTuple row = SearchSysCache1(INDEXRELID, ObjectIdGetDatum(index));

	if (row == NULL)
		return InvalidAttrNumber;

	AttrNumber column = ((Form_pg_index) GETSTRUCT(row))->indkey.values[0];

	ReleaseSysCache(row);
	return column;
}

bool
leads_an_index(const Model *model, const Var *column)
{
	Relation table = relation_open(model->sources[column->varno - 1].relid, NoLock);
	List *indexes = RelationGetIndexList(table);

	relation_close(table, NoLock);
	foreach_oid(index, indexes)
		if (index_leading_column(index) == column->varattno)
			return true;
	return false;
}

static bool
is_small(Oid relid)
{
	return table_pages(relid) <= FEW_BLOCKS;
}

bool
is_quickly_found(const Model *model, const Var *column)
{
	return leads_an_index(model, column) || is_small(model->sources[column->varno - 1].relid);
}

/* Adds a statement for the first of some expressions that is a column, unless any is indexed. */
static List *
add_index_on(List *statements, const Model *model, List *expressions)
{
	const Var *first = NULL;

	foreach_ptr(Expr, expression, expressions)
	{
		const Var *column = (const Var *) strip_relabeling(expression);

		if (IsA(column, Var) &&
			(model->sources[column->varno - 1].opaque || is_quickly_found(model, column)))
			return statements;
		if (IsA(column, Var) && first == NULL)
			first = column;
	}
	if (first == NULL)
		return statements;

	Oid relid = model->sources[first->varno - 1].relid;

	return list_append_unique(
		statements,
		makeString(psprintf("CREATE INDEX ON %s (%s);",
							quote_qualified_identifier(get_namespace_name(get_rel_namespace(relid)),
													   get_rel_name(relid)),
							quote_identifier(get_attname(relid, first->varattno, false)))));
}

static List *
missing_indexes(const Model *model)
{
	List *statements = NIL;

	for (int source = FACT_SOURCE + 1; source < model->source_count; source++)
	{
		statements = add_index_on(statements, model, keys_sought(&model->sources[source]));
		statements = add_index_on(statements, model, keys_offered(&model->sources[source]));
	}
	foreach_ptr(Measure, measure, model->measures)
		if (measure->kind == &distinct_measure)
			statements = add_index_on(statements, model, list_make1(measure->input));
	if (model->options.axis != NULL)
		statements = add_index_on(statements, model, axis_columns(model->options.axis));
	return statements;
}

void
advise_indexes(const Cube *cube)
{
	StringInfoData hint;

	initStringInfo(&hint);
	foreach_node(String, statement, missing_indexes(cube->model))
		appendStringInfo(&hint, "\n%s", strVal(statement));
	if (hint.len > 0)
		ereport(
			NOTICE,
			errmsg("without further indexes, a changed row can cost cube \"%s\" a scan of a table",
				   cube->name),
			errhint("If rows of its tables are updated or deleted, add:%s", hint.data));
}
