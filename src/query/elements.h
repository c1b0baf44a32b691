/*
 * elements.h
 *	  The elements of a row's array or JSON, as in FROM article, unnest(tags).
 *
 * While a level is compared with a model, the set-returning call itself stands for the element,
 * and so reads the row's columns like any other expression.  A condition that is always true
 * stands for the join, so that a cube with elements has it in its filter.  No executor may see
 * either.
 */
#ifndef CUBOID_ELEMENTS_H
#define CUBOID_ELEMENTS_H

#include "query/join_list.h"

/* In place, in the level and its simple subqueries.  Returns how many calls there were. */
extern int elements_inline(Query *query);

/* The different set-returning calls that stand for elements, in a tree or a Query. */
extern List *elements_within(const void *tree);

/* Adds the call, which is in the query's terms, as a lateral relation.  Returns the element. */
extern Var *elements_add(Query *query, const FuncExpr *call);

/* Does so in a level that is about to be installed, after its first table.  The call may be NULL.
 */
extern void elements_join(Query *query, JoinList *join, const FuncExpr *call);

#endif
