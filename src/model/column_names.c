/*
 * column_names.c
 *	  The column of a source that an option names.
 */
#include "postgres.h"

#include "access/relation.h"
#include "model/column_names.h"
#include "nodes/makefuncs.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"

#include "base/compat.h"
#include "base/names.h"

const char *
without_alias(const Source *source, const char *name)
{
	size_t length = strlen(source->alias);

	return pg_strncasecmp(name, source->alias, length) == 0 && name[length] == '.'
			   ? name + length + 1
			   : name;
}

/* As Vars, with their names in *names. */
static List *
source_columns(const Model *model, int source, const char ***names)
{
	Relation table = relation_open(model->sources[source].relid, AccessShareLock);
	List *columns = NIL;

	*names = palloc(RelationGetNumberOfAttributes(table) * sizeof(char *));
	for (int i = 0; i < RelationGetNumberOfAttributes(table); i++)
	{
		Form_pg_attribute column = TupleDescAttr(RelationGetDescr(table), i);

		if (column->attisdropped)
			continue;
		(*names)[list_length(columns)] = pstrdup(NameStr(column->attname));
		columns = lappend(columns, makeVar(source + 1, column->attnum, column->atttypid,
										   column->atttypmod, column->attcollation, 0));
	}
	relation_close(table, NoLock);
	return columns;
}

Var *
source_column(const Model *model, int source, const char *name)
{
	const char **names;
	List *columns = source_columns(model, source, &names);
	int found =
		name_find(without_alias(&model->sources[source], name), names, list_length(columns));

	return found >= 0 ? list_nth(columns, found) : NULL;
}

/* The source whose alias the name starts with, or else the fact table. */
static int
source_meant(const Model *model, const char *name)
{
	for (int source = FACT_SOURCE; source < model->source_count; source++)
		if (without_alias(&model->sources[source], name) != name)
			return source;
	return FACT_SOURCE;
}

Var *
require_source_column(const Model *model, const char *name)
{
	const char **names;
	int source = source_meant(model, name);
	List *columns = source_columns(model, source, &names);

	return list_nth(columns, name_require(without_alias(&model->sources[source], name), names,
										  list_length(columns),
										  source == FACT_SOURCE ? "fact column" : "lookup column",
										  ERRCODE_UNDEFINED_COLUMN));
}

char *
source_column_name(const Model *model, const Var *column, const char *own_name)
{
	const Source *source = &model->sources[column->varno - 1];

	if (own_name == NULL)
		own_name = get_attname(source->relid, column->varattno, false);
	return column->varno == FACT_SOURCE + 1 ? pstrdup(own_name)
											: psprintf("%s.%s", source->alias, own_name);
}

Var *
find_source_column(const Model *model, const char *name)
{
	return source_column(model, source_meant(model, name), name);
}
