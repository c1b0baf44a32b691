/*
 * dimensions.c
 *	  The dimensions of a Kylin cube: its rowkey, and its derived and extended columns.
 */
#include "postgres.h"

#include "base/compat.h"
#include "kylin/translation.h"

Output *
find_dimension(List *dimensions, const StarColumn *column)
{
	foreach_ptr(Output, dimension, dimensions)
		if (dimension->column == column)
			return dimension;
	return NULL;
}

Output *
make_dimension(StarColumn *column)
{
	Output *dimension = palloc(sizeof(Output));

	*dimension = (Output){.name = column->name, .sql = column->sql, .column = column};
	return dimension;
}

static bool
is_dimension(const Translation *translation, const StarColumn *column)
{
	return find_dimension(translation->stored, column) != NULL ||
		   find_dimension(translation->derived, column) != NULL;
}

static void
read_rowkey(Translation *translation)
{
	foreach_ptr(JsonbValue, entry, field_list(field(translation->cube, "rowkey"), "rowkey_columns"))
	{
		const char *name = field_required_text(entry, "column", "a rowkey column");
		StarColumn *column = star_column(translation->star, name, NULL);

		if (is_dimension(translation, column))
			ereport(ERROR, errcode(ERRCODE_DUPLICATE_COLUMN),
					errmsg("column \"%s\" is in the rowkey of the Kylin cube twice", name),
					errhint("Qualify the columns with the aliases of their tables."));
		translation->stored = lappend(translation->stored, make_dimension(column));
	}
	translation->rowkey_length = list_length(translation->stored);
}

/* Before Kylin 2.0, the rowkey has the foreign key in place of a lookup's primary key. */
static void
require_stored(Translation *translation, StarColumn *column)
{
	if (is_dimension(translation, column) || is_dimension(translation, star_foreign_key(column)))
		return;
	note(translation, "dimension %s is missing from the rowkey, and is added at its end",
		 column->sql);
	translation->stored = lappend(translation->stored, make_dimension(column));
}

static void
add_derived(Translation *translation, StarColumn *column)
{
	if (is_dimension(translation, column))
		return;
	if (column->table != linitial(translation->star))
	{
		translation->derived = lappend(translation->derived, make_dimension(column));
		return;
	}
	note(translation, "derived column %s is in the fact table, and is added to the rowkey",
		 column->sql);
	translation->stored = lappend(translation->stored, make_dimension(column));
}

static void
read_dimension(Translation *translation, JsonbValue *entry)
{
	List *star = translation->star;
	const char *table_name = field_text(entry, "table");
	const StarTable *table = table_name != NULL ? star_table(star, table_name) : NULL;
	List *derived = field_list(entry, "derived");
	const char *name = derived != NIL ? field_text(entry, "column")
									  : field_required_text(entry, "column", "a dimension");

	if (name != NULL && pg_strcasecmp(name, "{FK}") != 0)
		require_stored(translation, star_column(star, name, table));
	else if (table != NULL)
		foreach_ptr(StarColumn, host, table->foreign_key)
			require_stored(translation, host);
	foreach_ptr(JsonbValue, column, derived)
		add_derived(translation, star_column(star, json_string(column, "derived"), table));
}

void
translate_cube_dimensions(Translation *translation)
{
	read_rowkey(translation);
	foreach_ptr(JsonbValue, entry, field_list(translation->cube, "dimensions"))
		read_dimension(translation, entry);
}

/* As a dimension it can be filtered too, and is right even where a host has several values. */
void
add_extended_column(Translation *translation, StarColumn *column, List *hosts)
{
	if (is_dimension(translation, column))
		return;

	Output *dimension = make_dimension(column);

	dimension->hosts = hosts;
	translation->stored = lappend(translation->stored, dimension);
	note(translation, "extended column %s becomes a dimension of the groups that have its host",
		 column->sql);
}
