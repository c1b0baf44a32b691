/*
 * table_plan.h
 *	  What to log of a table's rows, as its triggers tell.  A writer never loads a cube.
 */
#ifndef CUBOID_TABLE_PLAN_H
#define CUBOID_TABLE_PLAN_H

#include "utils/rel.h"

#include "dictionary/codec.h"

typedef struct LoggedColumn
{
	AttrNumber in_source;
	AttrNumber in_table;
	Codec codec;
} LoggedColumn;

/* The table itself, or one that it is a partition of, as the source of some cubes. */
typedef struct Feed
{
	Oid source;
	Bitmapset *wanted; /* by their numbers in the source */
	List *columns;	   /* LoggedColumns, ascending */
} Feed;

typedef struct Watcher
{
	int64 cube_id;
	Bitmapset *columns; /* by their numbers in the table */
} Watcher;

typedef struct TablePlan
{
	bool can_log;
	bool inserts_mark_little; /* no cube gets wholly dirty by a row that is inserted under a mark */
	List *feeds;
	List *watchers;
	Bitmapset *columns; /* those of all watchers */
} TablePlan;

/* It is cached, and lasts until the transaction ends. */
extern const TablePlan *table_plan(Relation table);

#endif
