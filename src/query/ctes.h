/*
 * ctes.h
 *	  Turning WITH queries into subqueries.
 */
#ifndef CUBOID_CTES_H
#define CUBOID_CTES_H

#include "nodes/parsenodes.h"

/* In place, at every level, for those that mean the same as a subquery. */
extern void inline_ctes(Query *query);

/* Whether each reader may get a copy of it. */
extern bool cte_can_be_copied(const CommonTableExpr *cte);

/* For one of the level's own, which can be copied. */
extern void inline_cte(Query *query, CommonTableExpr *cte);

#endif
