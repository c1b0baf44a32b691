/*
 * partition_by.c
 *	  The column that a name in the option "partition_by" stands for.
 *
 * Columns of the fact table come first, by output name and then by their own.  Those of lookups,
 * and the times behind levels, are found in the same two ways after that.
 */
#include "postgres.h"

#include "nodes/nodeFuncs.h"
#include "utils/lsyscache.h"

#include "base/compat.h"
#include "base/names.h"
#include "model/column_names.h"
#include "model/derived.h"
#include "model/partition_by.h"
#include "model/time_columns.h"
#include "query/expr.h"

/* The column of the fact table that a dimension is, or is joined to; else NULL. */
static Var *
fact_column_behind(const Model *model, Node *expression)
{
	expression = strip_implicit_coercions(expression);
	if (!IsA(expression, Var))
		return NULL;

	Var *column = (Var *) expression;

	if (column->varno == FACT_SOURCE + 1)
		return column;
	foreach_node(OpExpr, key, model->sources[column->varno - 1].keys)
		if (equal(strip_implicit_coercions(lsecond(key->args)), column))
			return fact_column_behind(model, linitial(key->args));
	return NULL;
}

static bool
has_column_spelt(const Model *model, const char *name)
{
	return get_attnum(model->sources[FACT_SOURCE].relid, name) > 0;
}

/* If a column of the fact table is spelt exactly so, the dimension must be too. */
static const Attribute *
dimension_called(const Model *model, const char *name, bool spells_column)
{
	int count;
	const char **names = dimension_names(model, &count);
	int found = name_find(name, names, count);

	return found < 0 || (spells_column && strcmp(name, names[found]) != 0)
			   ? NULL
			   : dimension_at(model, found);
}

static Var *
fact_column_by_output_name(const Model *model, const char *name, bool spells_column)
{
	const Attribute *dimension = dimension_called(model, name, spells_column);

	return dimension != NULL ? fact_column_behind(model, (Node *) dimension->expression) : NULL;
}

/* The lookup's column that a dimension is, or the column that it truncates. */
static Var *
column_of_dimension(const Model *model, const Attribute *dimension)
{
	Expr *expression = dimension->expression;

	for (int i = 0; i < model->dimension_count; i++)
		if (equal(model->attributes[i].expression, dimension->expression) &&
			dimension_time(model, i) != NULL)
			expression = dimension_time(model, i)->expression;
	if (!IsA(strip_relabeling(expression), Var))
		ereport(
			ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
			errmsg("cannot partition by dimension \"%s\"", dimension->name),
			errdetail("It is neither a column nor a truncation of one."),
			errhint(
				"Name a column of the fact table or of a lookup, which need not be a dimension."));
	return (Var *) strip_relabeling(expression);
}

static Var *
lookup_column(const Model *model, const char *name)
{
	Var *found = NULL;

	for (int source = FACT_SOURCE + 1; source < model->source_count; source++)
	{
		Var *column = source_column(model, source, name);

		if (column != NULL && found != NULL)
			ereport(ERROR, errcode(ERRCODE_AMBIGUOUS_COLUMN),
					errmsg("several lookups have a column \"%s\"", name),
					errhint("Put the table's alias before it, as in \"%s.%s\".",
							model->sources[source].alias, name));
		found = column != NULL ? column : found;
	}
	return found;
}

Var *
partition_column(const Model *model, const char *name)
{
	const Attribute *dimension = dimension_called(model, name, false);
	Var *column = fact_column_by_output_name(model, name, has_column_spelt(model, name));

	if (column == NULL)
		column = source_column(model, FACT_SOURCE, name);
	if (column == NULL)
		column =
			dimension != NULL ? column_of_dimension(model, dimension) : lookup_column(model, name);
	return column != NULL ? column : require_source_column(model, name);
}

char *
partition_name_qualified(const Model *model, const char *name)
{
	const Var *column = partition_column(model, name);
	const Source *source = &model->sources[column->varno - 1];
	const char *own = get_attname(source->relid, column->varattno, false);

	return column->varno != FACT_SOURCE + 1 && name_find(name, &own, 1) == 0
			   ? source_column_name(model, column, NULL)
			   : NULL;
}

char *
partition_name_after(const Model *model, const char *name, Oid table, const char *from,
					 const char *to)
{
	const Var *column = partition_column(model, name);
	const Source *source = &model->sources[column->varno - 1];
	bool is_fact = column->varno == FACT_SOURCE + 1;

	if (source->relid != table || get_attnum(table, from) != column->varattno ||
		name_find(without_alias(source, name), &from, 1) != 0 ||
		(is_fact ? fact_column_by_output_name(model, name, strcmp(name, from) == 0) != NULL
				 : dimension_called(model, name, false) != NULL))
		return NULL;
	return source_column_name(model, column, to);
}
