/*
 * flatten.h
 *	  Taking a query level's FROM clause apart, through its views and simple subqueries.
 */
#ifndef CUBOID_FLATTEN_H
#define CUBOID_FLATTEN_H

#include "query/join_list.h"

/* Whether it has aggregates, GROUP BY or DISTINCT, and so does not need single rows. */
extern bool is_grouping_level(const Query *query);

/* Whether it only joins, filters and projects. */
extern bool is_simple_query(const Query *query);

/* Whether two copies of it in one statement would find the same rows. */
extern bool can_be_read_twice(Query *query);

/* The expressions that the range table lists as grouped, in the versions that do so; or NULL. */
extern List **grouped_entry(const Query *query);

/* Of a level that has no aggregate and no GROUP BY, they are its outputs. */
extern List *group_keys(Query *query);

/* A query with the same columns, which reads nothing. */
extern Query *placeholder_for(const Query *subquery);

/* Whether an outer join that makes its tables null also makes this null. */
extern bool goes_null(Node *expression);

/*
 * Changes the query, which has no join tree until join_list_install().  Views whose OIDs are listed
 * stay whole, and so do security barriers unless a fact table is given.  The list's conditions are
 * folded, and none of them is an AND.  NULL for a level with LATERAL or with a reference to the
 * whole row of a join.
 */
extern JoinList *flatten_query(Query *query, const List *whole_views, Oid fact,
							   PlannerInfo *folder);

/* The table or the view that an entry stands for, or InvalidOid. */
extern Oid entry_relid(const RangeTblEntry *entry);

/* For a part of a flattened level's join tree.  The conditions are not folded. */
extern JoinList list_joins(Node *tree);

/* The planner expects to find each outer join of the range table in the join tree. */
extern void retire_dissolved_joins(Query *query, const JoinList *join);

#endif
