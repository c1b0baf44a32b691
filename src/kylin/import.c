/*
 * import.c
 *	  Putting the definition of an imported cube together.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/builtins.h"

#include "base/compat.h"
#include "base/names.h"
#include "kylin/import.h"
#include "kylin/translation.h"

static bool
shares_column_name(const Output *dimension, List *dimensions)
{
	foreach_ptr(Output, other, dimensions)
		if (other != dimension && pg_strcasecmp(other->column->name, dimension->column->name) == 0)
			return true;
	return false;
}

/* A lookup's column takes its alias as a prefix where its name alone would not tell it apart. */
static void
name_outputs(const Translation *translation, List *dimensions)
{
	List *taken = NIL;

	foreach_ptr(Output, dimension, dimensions)
	{
		const StarTable *table = dimension->column->table;

		CHECK_FOR_INTERRUPTS();
		if (table != linitial(translation->star) && shares_column_name(dimension, dimensions))
			dimension->name = psprintf("%s_%s", table->alias, dimension->name);
	}
	foreach_ptr(Output, output, list_concat_copy(dimensions, translation->measures))
		output->name = name_claim(output->name, &taken);
}

static char *
write_query(Translation *translation, List *dimensions)
{
	StringInfo sql = makeStringInfo();
	const char *filter = translate_filter(translation);

	foreach_ptr(Output, output, list_concat_copy(dimensions, translation->measures))
		appendStringInfo(sql, "%s%s AS %s", sql->len == 0 ? "SELECT " : ",\n       ", output->sql,
						 quote_identifier(output->name));
	if (sql->len == 0)
		appendStringInfoString(sql, "SELECT count(*)");
	appendStringInfo(sql, "\nFROM %s", translation->from);
	if (filter != NULL)
		appendStringInfo(sql, "\nWHERE (%s)", filter);
	for (int i = 1; i <= list_length(dimensions); i++)
		appendStringInfo(sql, "%s%d", i == 1 ? "\nGROUP BY " : ", ", i);
	return sql->data;
}

static void
note_model(Translation *translation)
{
	const char *wanted = field_text(translation->cube, "model_name");
	const char *given = field_text(translation->model, "name");

	if (wanted != NULL && given != NULL && pg_strcasecmp(wanted, given) != 0)
		note(translation, "the cube names model \"%s\", but is imported with model \"%s\"", wanted,
			 given);
	foreach_ptr(StarTable, table, translation->star)
		if (table->is_fact_kind)
			note(translation,
				 "table \"%s\" of kind FACT becomes a lookup, whose key must be unique",
				 table->alias);
}

static void
read_tables(Translation *translation)
{
	/* Kylin 5 keeps this field, and calls the fact table by its name all the same. */
	const char *alias =
		translation->is_version_5 ? NULL : field_text(translation->model, "fact_table_alias");

	translation->star = star_read(translation->model, alias);
	translate_computed_columns(translation);

	/* This refuses joins that run in a circle, which the later steps would follow for ever. */
	translation->from = star_from_clause(translation->star);
	trial_check_tables(translation);
	foreach_ptr(StarTable, table, translation->star)
		foreach_ptr(StarColumn, column, table->computed)
			column->refusal = trial_of_expression(translation, column->sql, &column->type);
}

/* The tables have no such columns, so the user must know what to write in their place. */
static void
note_computed_columns(Translation *translation)
{
	foreach_ptr(StarTable, table, translation->star)
		foreach_ptr(StarColumn, column, table->computed)
			if (column->is_named && column->refusal == NULL)
				note(translation, "computed column \"%s\" is written %s in queries", column->name,
					 column->sql);
}

static char *
cube_name(const Translation *translation)
{
	if (!translation->is_version_5)
		return field_text(translation->cube, "name");
	return field_text(translation->model, field(translation->model, "alias") ? "alias" : "name");
}

KylinCube
kylin_translate(Jsonb *model, Jsonb *cube, const char *schema)
{
	Translation translation = {.schema = schema};
	KylinCube result;

	read_documents(&translation, model, cube);
	read_tables(&translation);
	note_model(&translation);
	if (translation.is_version_5)
		translate_plan_dimensions(&translation);
	else
		translate_cube_dimensions(&translation);
	translate_measures(&translation);
	note_computed_columns(&translation);

	List *dimensions = list_concat_copy(translation.stored, translation.derived);

	name_outputs(&translation, dimensions);
	result.name = cube_name(&translation);
	result.query = write_query(&translation, dimensions);
	result.options = json_parse(translate_options(&translation, result.query));
	result.notes = translation.notes;
	return result;
}
