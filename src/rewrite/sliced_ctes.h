/*
 * sliced_ctes.h
 *	  WITH queries that aggregate, and of which each reader wants only a slice.
 */
#ifndef CUBOID_SLICED_CTES_H
#define CUBOID_SLICED_CTES_H

#include "nodes/parsenodes.h"

/* Whether this WITH query of the level is one, and copies of it would agree with each other. */
extern bool cte_is_read_in_slices(Query *level, const CommonTableExpr *cte);

/* Gives each reader a copy, into which the planner moves only conditions that cannot fail. */
extern void inline_sliced_cte(Query *level, CommonTableExpr *cte);

#endif
