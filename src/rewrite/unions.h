/*
 * unions.h
 *	  An aggregate over UNION ALL, as the total of one aggregate for each arm.
 *
 * Each arm gets the whole level, with its joins and conditions, so that its cube can absorb them.
 */
#ifndef CUBOID_UNIONS_H
#define CUBOID_UNIONS_H

#include "nodes/pathnodes.h"

/* The alias of the relation that unites the arms. */
#define PARTS_NAME "cuboid parts"

/* A new level with the same result, and in *arms the grouping levels within it; or NULL. */
extern Query *split_over_union(const Query *level, PlannerInfo *folder, List **arms);

#endif
