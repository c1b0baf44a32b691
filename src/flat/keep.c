/*
 * keep.c
 *	  The flat rows as a plain table, for those who ask to keep them.
 */
#include "postgres.h"

#include "access/heapam.h"
#include "access/xact.h"
#include "nodes/makefuncs.h"
#include "utils/lsyscache.h"

#include "base/compat.h"
#include "catalog/data_tables.h"
#include "flat/flat_query.h"
#include "flat/keep.h"

typedef struct Keeper
{
	Relation table;
	BulkInsertState bulk;
} Keeper;

static List *
add_columns(List *columns, const Model *model, int number)
{
	const Source *source = &model->sources[number];

	for (int column = 0; (column = bms_next_member(source->columns, column)) > 0;)
	{
		Var *var = makeVar(number + 1, (AttrNumber) column, InvalidOid, -1, InvalidOid, 0);
		char *name = psprintf("%s_%s", source->alias, get_attname(source->relid, column, false));

		get_atttypetypmodcoll(source->relid, column, &var->vartype, &var->vartypmod,
							  &var->varcollid);
		columns = lappend(columns, makeTargetEntry((Expr *) var, 0, name, false));
	}
	return columns;
}

static bool
keep_row(void *receiver, const Datum *values, const bool *nulls)
{
	Keeper *keeper = receiver;
	HeapTuple row = heap_form_tuple(RelationGetDescr(keeper->table), unconstify(Datum *, values),
									unconstify(bool *, nulls));

	heap_insert(keeper->table, row, GetCurrentCommandId(true), 0, keeper->bulk);
	return true;
}

void
flat_table_keep(const Cube *cube, Snapshot snapshot, const Range *ranges, int count)
{
	const Model *model = cube->model;
	SourceQuery *query = flat_query(model, every_source(model), ranges, count);
	List *columns = NIL;

	for (int source = 0; source < model->source_count; source++)
		columns = add_columns(columns, model, source);
	foreach_node(TargetEntry, column, columns)
		source_query_column(query, column->expr);

	Keeper keeper = {flat_table_replace(cube, columns), GetBulkInsertState()};

	source_query_run(query, snapshot, keep_row, &keeper);
	FreeBulkInsertState(keeper.bulk);
	table_close(keeper.table, NoLock);
}
