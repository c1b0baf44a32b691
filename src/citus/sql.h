/*
 * sql.h
 *	  Running statements on this node.  Citus has no interface but SQL that needs no linking.
 */
#ifndef CUBOID_CITUS_SQL_H
#define CUBOID_CITUS_SQL_H

#include "nodes/pg_list.h"

/* A value as text, or NULL. */
typedef char *Field;

/* Runs as the current user, with only pg_catalog on the search path.  A row is a Field array. */
extern List *sql_rows(const char *sql);

/* The first value of a statement that returns one row. */
extern char *sql_value(const char *sql);

/* NULL gives the null value. */
extern const char *sql_literal(const char *text);

/* A list of strings as a text[]. */
extern char *sql_array(List *texts);

/* The qualified name of a function in the schema that the extension was installed in. */
extern char *sql_interface(const char *function);

#endif
