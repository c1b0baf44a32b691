/*
 * trigger_sql.c
 *	  The statement that creates one of our triggers.
 *
 * A writer parses the condition anew for each statement, so it is kept small.
 */
#include "postgres.h"

#include "catalog/pg_trigger.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"

#include "base/compat.h"
#include "freshness/trigger_sql.h"

/* "row" is old or new. */
static char *
column_list(Oid relid, const char *row, List *columns)
{
	StringInfoData list;

	initStringInfo(&list);
	foreach_int(column, columns)
		appendStringInfo(&list, "%s%s.%s", list.len > 0 ? ", " : "", row,
						 quote_identifier(get_attname(relid, (AttrNumber) column, false)));
	return list.data;
}

/* What a marking function takes first.  "written" is the row whose version tells of the write. */
static char *
marks_id(const Watch *watch, const char *written)
{
	char *id = psprintf("'" INT64_FORMAT "'", watch->label.cube_id);

	if (!watch->label.logs)
		return id;
	return psprintf("cuboid.log_write(%s, %d, %s.tableoid, %s.ctid, %s)", id, watch->label.source,
					written, written, strcmp(written, "old") == 0 ? "true" : "false");
}

static char *
mark_row(const Watch *watch, Oid relid, const char *written, const char *row)
{
	List *columns = NIL;

	if (watch->axis == NULL)
		return psprintf("cuboid.mark_source(%s, %d)", marks_id(watch, written),
						watch->label.source);
	foreach_node(Var, column, axis_columns(watch->axis))
		columns = lappend_int(columns, column->varattno);
	return psprintf("cuboid.mark_fact(%s, %s, %s)", marks_id(watch, written),
					quote_literal_cstr(axis_format(watch->axis)), column_list(relid, row, columns));
}

static char *
insert_condition(const Watch *watch, Oid relid)
{
	if (watch->key == NIL)
		return mark_row(watch, relid, "new", "new");
	return psprintf("cuboid.mark_key(%s, %d, %s)", marks_id(watch, "new"), watch->label.source,
					column_list(relid, "new", watch->key));
}

/* Images are compared, since 1.0 and 1.00 are equal and yet give different answers. */
static char *
update_condition(const Watch *watch, Oid relid)
{
	char *marks = mark_row(watch, relid, "old", "old");

	if (watch->axis != NULL)
		marks = psprintf("(%s OR %s)", marks, mark_row(watch, relid, "old", "new"));
	if (watch->label.logs)
		return marks;
	return psprintf("record_image_ne(ROW(%s), ROW(%s)) AND %s",
					column_list(relid, "old", watch->columns),
					column_list(relid, "new", watch->columns), marks);
}

static char *
logging_arguments(const WatchLabel *label)
{
	StringInfoData columns;

	initStringInfo(&columns);
	foreach_int(column, label->columns)
		appendStringInfo(&columns, "%s%d", columns.len > 0 ? " " : "", column);
	return psprintf(", '%d', '%s'", label->inserts_mark_little, columns.data);
}

char *
trigger_sql(const Watch *watch, Oid relid, int event)
{
	const char *name = "truncate";
	const char *condition = NULL;

	if (event == TRIGGER_TYPE_INSERT)
	{
		name = "insert";
		condition = insert_condition(watch, relid);
	}
	else if (event == TRIGGER_TYPE_UPDATE)
	{
		name = "update";
		condition = update_condition(watch, relid);
	}
	else if (event == TRIGGER_TYPE_DELETE)
	{
		name = "delete";
		condition = mark_row(watch, relid, "old", "old");
	}
	Assert(condition != NULL || event == TRIGGER_TYPE_TRUNCATE);
	return psprintf(
		"CREATE OR REPLACE TRIGGER cuboid_" INT64_FORMAT "_%d_%s %s %s ON %s %s "
		"EXECUTE FUNCTION cuboid.watch('" INT64_FORMAT "', '%d', '" INT64_FORMAT "'%s)",
		watch->label.cube_id, watch->label.source, name, condition ? "AFTER" : "BEFORE", name,
		quote_qualified_identifier(get_namespace_name(get_rel_namespace(relid)),
								   get_rel_name(relid)),
		condition ? psprintf("FOR EACH ROW WHEN (%s)", condition) : "", watch->label.cube_id,
		watch->label.source, watch->label.signature,
		event == TRIGGER_TYPE_INSERT && watch->label.logs ? logging_arguments(&watch->label) : "");
}
