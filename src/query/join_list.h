/*
 * join_list.h
 *	  A FROM clause as a list: each item is cross-joined or left-joined to those before it, and the
 *	  conditions are applied to the result.
 *
 * While a query level is in this form its Vars name no outer joins, so that equal() compares them
 * by column alone.
 */
#ifndef CUBOID_JOIN_LIST_H
#define CUBOID_JOIN_LIST_H

#include "nodes/pathnodes.h"

typedef struct JoinItem
{
	Node *tree; /* a RangeTblRef, or a join that cannot be taken apart */
	Relids relations;
	bool is_left;
	List *on; /* for a left join */
} JoinItem;

/* What is left of the security barrier views that were pulled up: see barriers.h. */
typedef struct Barriers
{
	List *moved; /* the conditions that are now securityQuals, the innermost view's first */
	Relids sealed;
	List *sealed_conditions; /* those that stay in the join tree */
	Relids fenced;
} Barriers;

typedef struct JoinList
{
	List *items;
	List *on;	 /* conditions that were written inside the FROM clause */
	List *where; /* and the level's own WHERE */
	Barriers barriers;
} JoinList;

/* An item that is cross-joined. */
extern JoinItem *join_item(Node *tree);
extern JoinItem *join_item_for(int relation);

/* The item's place in the range table, or 0 for a join. */
extern int join_item_relation(const JoinItem *item);

/* All of them, but for those inside an item. */
extern List *join_list_conditions(const JoinList *join);

/* Merges "on" into "where", and makes inner joins of the left joins whose NULLs that rejects. */
extern void join_list_reduce(JoinList *join);

/* Makes the list the query's join tree.  The rest of the level must be complete. */
extern void join_list_install(const JoinList *join, Query *query);

/* Locks and adds a table, on which the query needs no privilege, and returns its place. */
extern int query_add_table(Query *query, Oid relid, const char *alias);

/* Likewise for a subquery, all of whose outputs have names. */
extern int query_add_subquery(Query *query, Query *subquery, const char *alias);

/* Keeps a place in a range table. */
extern RangeTblEntry *unused_entry(const char *alias);

extern FromExpr *from_relation(int relation);

/* A SELECT of nothing from nothing. */
extern Query *select_create(void);
extern TargetEntry *query_add_output(Query *query, Expr *expression);

/* In place, for the Vars of this level.  join_list_install() makes them name their joins again. */
extern void forget_outer_joins(const Query *query, Node *node);

/* As the statistics have it.  The table is locked. */
extern double table_rows(Oid relid);

#endif
