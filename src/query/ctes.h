/*
 * ctes.h
 *	  Turning WITH queries into subqueries.
 */
#ifndef CUBOID_CTES_H
#define CUBOID_CTES_H

#include "nodes/parsenodes.h"

/* In place, at every level, for those that mean the same as a subquery. */
extern void inline_ctes(Query *query);

#endif
