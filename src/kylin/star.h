/*
 * star.h
 *	  The tables and joins of a Kylin model, found among those of this database.
 */
#ifndef CUBOID_STAR_H
#define CUBOID_STAR_H

#include "kylin/descriptor.h"

typedef struct StarTable StarTable;

/* There is one for each column of each table, so pointers can be compared. */
typedef struct StarColumn
{
	StarTable *table;
	char *name;
	char *sql; /* qualified and quoted, or an expression in parentheses */
	Oid type;  /* below any domain */

	/* An earlier dimension that is the same, as a date is after date(). */
	struct StarColumn *twin;

	/* For a computed column, whose "sql" and "type" come from translate_computed_columns(). */
	const char *expression; /* in Kylin's SQL */
	const char *refusal;	/* why PostgreSQL cannot compute it, or NULL */
	bool is_named;			/* by a join, a dimension or a measure */
} StarColumn;

struct StarTable
{
	char *database; /* these three are Kylin's, folded */
	char *name;
	char *alias;
	Oid relid;
	int column_count;
	const char **column_names;
	StarColumn *columns;
	List *computed; /* StarColumns */

	/* For a joined table. */
	JsonbValue *join;
	bool is_fact_kind;	/* its key may repeat */
	bool is_normalized; /* Kylin reads it only from a snapshot */
	List *primary_key;	/* StarColumns */
	List *foreign_key;
};

/* A star is a List of StarTables: the fact table, joins of kind FACT, and then lookups. */
extern List *star_read(JsonbValue *model, const char *fact_alias);

/* By alias, table name or DATABASE.TABLE. */
extern StarTable *star_table(List *star, const char *name);

/* A bare name is sought in "home", if that is not NULL, and then in each table in turn. */
extern StarColumn *star_column(List *star, const char *name, const StarTable *home);

/* The same, but NULL instead of an error. */
extern StarColumn *star_find_column(List *star, const char *name, const StarTable *home);

/* The foreign key that a column of a primary key is joined to, or NULL. */
extern StarColumn *star_foreign_key(const StarColumn *column);

extern char *star_from_clause(List *star);

#endif
