/*
 * semi_join.h
 *	  EXISTS and IN, as tests against rows that do not depend on the outer row.
 */
#ifndef CUBOID_SEMI_JOIN_H
#define CUBOID_SEMI_JOIN_H

#include "nodes/parsenodes.h"

typedef struct SemiJoin
{
	Query *rows; /* reads nothing of the outer level */
	List *tests; /* OpExprs: the outer level's side on the left, and that of "rows" on the right */
} SemiJoin;

/* False for any other expression.  The subquery only joins and filters. */
extern bool semi_join_read(const Expr *expression, SemiJoin *join);

/*
 * "x = ANY (ARRAY(SELECT ...))", which is true where the expression is and whose subquery runs
 * once; or NULL.
 */
extern Expr *semi_join_as_array(const Expr *expression);

/* For EXISTS: a subquery that applies the tests to "rows", which gets their sides as its outputs.
 */
extern Query *semi_join_nest(const SemiJoin *join);

/* The table whose rows it reads, if it reads one whole table; else NULL. */
extern RangeTblEntry *semi_join_table(const SemiJoin *join);

/* The subquery of "x = ANY (ARRAY(SELECT ...))", for any operator and for ALL; else NULL. */
extern Query *semi_join_listed(const Node *node);

#endif
