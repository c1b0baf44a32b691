/*
 * star.c
 *	  The tables and joins of a Kylin model, and how its names are resolved.
 */
#include "postgres.h"

#include "access/relation.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"

#include "base/compat.h"
#include "base/names.h"
#include "kylin/relations.h"
#include "kylin/star.h"
#include "model/model.h"

/* The folded name after the last dot.  *qualifier is what comes before, or NULL. */
static char *
split_name(const char *name, char **qualifier)
{
	const char *dot = strrchr(name, '.');

	*qualifier = dot != NULL ? kylin_name(pnstrdup(name, dot - name)) : NULL;
	return kylin_name(dot != NULL ? dot + 1 : name);
}

static void
read_columns(StarTable *table)
{
	Relation relation = relation_open(table->relid, AccessShareLock);
	TupleDesc attributes = RelationGetDescr(relation);

	table->column_names = palloc(attributes->natts * sizeof(char *));
	table->columns = palloc(attributes->natts * sizeof(StarColumn));
	for (int i = 0; i < attributes->natts; i++)
	{
		Form_pg_attribute attribute = TupleDescAttr(attributes, i);
		char *name = pstrdup(NameStr(attribute->attname));

		if (attribute->attisdropped)
			continue;
		table->column_names[table->column_count] = name;
		table->columns[table->column_count++] =
			(StarColumn){.table = table,
						 .name = name,
						 .sql = quote_qualified_identifier(table->alias, name),
						 .type = getBaseType(attribute->atttypid)};
	}
	relation_close(relation, NoLock);
}

static StarTable *
read_table(List *others, const char *name, const char *alias)
{
	StarTable *table = palloc0(sizeof(StarTable));

	table->name = split_name(name, &table->database);
	if (table->database == NULL)
		table->database = DEFAULT_DATABASE;
	table->alias = alias != NULL ? kylin_name(alias) : table->name;
	foreach_ptr(StarTable, other, others)
		if (strcmp(other->alias, table->alias) == 0)
			ereport(ERROR, errcode(ERRCODE_DUPLICATE_ALIAS),
					errmsg("Kylin model has two tables called \"%s\"", table->alias),
					errhint("Give each join an \"alias\" of its own."));
	table->relid = kylin_relation(table->database, table->name);
	read_columns(table);
	return table;
}

/* The one with that alias, or else all that are joins of that table. */
static List *
tables_called(List *star, const char *name)
{
	char *database;
	char *bare = split_name(name, &database);
	List *tables = NIL;

	foreach_ptr(StarTable, table, star)
	{
		if (database == NULL && strcmp(bare, table->alias) == 0)
			return list_make1(table);
		if (strcmp(bare, table->name) == 0 &&
			(database == NULL || strcmp(database, table->database) == 0))
			tables = lappend(tables, table);
	}
	return tables;
}

StarTable *
star_table(List *star, const char *name)
{
	List *tables = tables_called(star, name);

	if (tables == NIL)
		ereport(ERROR, errcode(ERRCODE_UNDEFINED_TABLE),
				errmsg("table \"%s\" is not in the Kylin model", name),
				errhint("Pass the model that the cube names in \"model_name\"."));
	if (list_length(tables) > 1)
		ereport(ERROR, errcode(ERRCODE_AMBIGUOUS_ALIAS),
				errmsg("table \"%s\" is joined more than once in the Kylin model", name),
				errhint("Name it by one of its aliases."));
	return linitial(tables);
}

/* A real column comes first, so that the user can supply one that we cannot compute. */
static StarColumn *
column_of(const StarTable *table, const char *name)
{
	int found = name_find(name, table->column_names, table->column_count);

	if (found >= 0)
		return &table->columns[found];
	foreach_ptr(StarColumn, column, table->computed)
		if (strcmp(column->name, name) == 0)
			return column;
	return NULL;
}

StarColumn *
star_find_column(List *star, const char *name, const StarTable *home)
{
	char *qualifier;
	char *bare = split_name(name, &qualifier);

	CHECK_FOR_INTERRUPTS();
	if (qualifier != NULL)
	{
		List *tables = tables_called(star, qualifier);

		if (home != NULL && list_member_ptr(tables, home))
			return column_of(home, bare);
		return list_length(tables) == 1 ? column_of(linitial(tables), bare) : NULL;
	}

	StarColumn *column = home != NULL ? column_of(home, bare) : NULL;

	for (int i = 0; i < list_length(star) && column == NULL; i++)
		column = column_of(list_nth(star, i), bare);
	return column;
}

StarColumn *
star_column(List *star, const char *name, const StarTable *home)
{
	StarColumn *column = star_find_column(star, name, home);

	if (column != NULL)
	{
		column->is_named = true;
		return column;
	}

	char *qualifier;
	char *bare = split_name(name, &qualifier);
	const StarTable *table = qualifier != NULL ? star_table(star, qualifier) : home;

	ereport(ERROR, errcode(ERRCODE_UNDEFINED_COLUMN),
			table != NULL ? errmsg("column \"%s\" of table \"%s\" does not exist", bare,
								   get_rel_name(table->relid))
						  : errmsg("column \"%s\" is in no table of the Kylin model", bare),
			errdetail("The Kylin descriptor calls it \"%s\".", name),
			errhint("Add the column to the table, or correct the descriptor."));
}

StarColumn *
star_foreign_key(const StarColumn *column)
{
	const StarTable *table = column->table;

	for (int i = 0; i < list_length(table->primary_key); i++)
		if (list_nth(table->primary_key, i) == column)
			return list_nth(table->foreign_key, i);
	return NULL;
}

static List *
read_key(List *star, const StarTable *table, const char *key, const StarTable *home)
{
	List *columns = NIL;

	foreach_ptr(JsonbValue, name, json_elements(field_required(table->join, key, "a join"), key))
		columns = lappend(columns, star_column(star, json_string(name, key), home));
	return columns;
}

static void
read_keys(List *star, StarTable *table)
{
	table->primary_key = read_key(star, table, "primary_key", table);
	table->foreign_key = read_key(star, table, "foreign_key", NULL);
	if (list_length(table->primary_key) != list_length(table->foreign_key))
		ereport(
			ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
			errmsg("keys of the join of \"%s\" in the Kylin model differ in length", table->alias),
			errhint("Give one foreign key column for each primary key column."));
}

static void
add_computed_column(List *star, JsonbValue *entry)
{
	const char *owner =
		field_text(entry, field(entry, "tableAlias") ? "tableAlias" : "tableIdentity");
	StarTable *table = owner != NULL ? star_table(star, owner) : linitial(star);
	char *name = kylin_name(field_required_text(entry, "columnName", "a computed column"));
	StarColumn *column = palloc(sizeof(StarColumn));

	*column =
		(StarColumn){.table = table,
					 .name = name,
					 .expression = field_required_text(entry, "expression", "a computed column")};
	if (column_of(table, name) == NULL)
		table->computed = lappend(table->computed, column);
}

static StarTable *
read_joined_table(List *others, JsonbValue *entry)
{
	StarTable *table = read_table(others, field_required_text(entry, "table", "a join"),
								  field_text(entry, "alias"));

	table->join = field_required(entry, "join", "a joined table");
	table->is_fact_kind = field_is(entry, "kind", "fact") ||
						  field_is(entry, "join_relation_type", "one_to_many") ||
						  field_is(entry, "join_relation_type", "many_to_many");
	table->is_normalized = field_is(entry, "flattenable", "normalized");
	if (field(table->join, "non_equi_join_condition") != NULL)
		ereport(
			ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
			errmsg("join of \"%s\" in the Kylin model is not on equalities alone", table->alias),
			errhint("Store the key of the matching row in the fact table, and join on that."));
	return table;
}

List *
star_read(JsonbValue *model, const char *fact_alias)
{
	List *joins = list_concat(field_list(model, "lookups"), field_list(model, "join_tables"));
	List *star = list_make1(read_table(NIL, field_text(model, "fact_table"), fact_alias));
	int fact_count = 1;

	if (list_length(joins) >= MAX_SOURCES)
		ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
				errmsg("a cube cannot have more than %d tables", MAX_SOURCES),
				errhint("Remove from the Kylin model the joins that the cube does not use."));
	foreach_ptr(JsonbValue, entry, joins)
	{
		StarTable *table = read_joined_table(star, entry);

		star = list_insert_nth(star, table->is_fact_kind ? fact_count++ : list_length(star), table);
	}
	foreach_ptr(JsonbValue, entry, field_list(model, "computed_columns"))
		add_computed_column(star, entry);
	foreach_ptr(StarTable, table, list_copy_tail(star, 1))
		read_keys(star, table);
	return star;
}

static void
append_table(StringInfo sql, const StarTable *table)
{
	appendStringInfo(sql, "%s AS %s",
					 quote_qualified_identifier(get_namespace_name(get_rel_namespace(table->relid)),
												get_rel_name(table->relid)),
					 quote_identifier(table->alias));
}

static void
append_join(StringInfo sql, const StarTable *table)
{
	static const char *const types[] = {"INNER", "LEFT"};
	int type = name_require(field_required_text(table->join, "type", "a join"), types,
							lengthof(types), "join type", ERRCODE_INVALID_PARAMETER_VALUE);

	appendStringInfo(sql, "\n%s JOIN ", types[type]);
	append_table(sql, table);
	for (int i = 0; i < list_length(table->primary_key); i++)
		appendStringInfo(sql, " %s %s = %s", i == 0 ? "ON" : "AND",
						 ((StarColumn *) list_nth(table->foreign_key, i))->sql,
						 ((StarColumn *) list_nth(table->primary_key, i))->sql);
}

/* A snowflake's tables may be listed in any order. */
static StarTable *
next_to_join(List *waiting)
{
	foreach_ptr(StarTable, table, waiting)
	{
		bool ready = true;

		foreach_ptr(StarColumn, key, table->foreign_key)
			ready &= !list_member_ptr(waiting, key->table);
		if (ready)
			return table;
	}
	ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
			errmsg("join of \"%s\" in the Kylin model does not lead to the fact table",
				   ((StarTable *) linitial(waiting))->alias),
			errhint("Qualify each foreign key with the alias of the table that holds it."));
}

char *
star_from_clause(List *star)
{
	StringInfo sql = makeStringInfo();
	List *waiting = list_copy_tail(star, 1);

	append_table(sql, linitial(star));
	while (waiting != NIL)
	{
		StarTable *table = next_to_join(waiting);

		append_join(sql, table);
		waiting = list_delete_ptr(waiting, table);
	}
	return sql->data;
}
