/*
 * blind_loops.h
 *	  Keeping a cube's small estimates from leading to a quadratic join.
 */
#ifndef CUBOID_BLIND_LOOPS_H
#define CUBOID_BLIND_LOOPS_H

#include "nodes/pathnodes.h"

/* For set_join_pathlist_hook, in a statement that has a cube's scan. */
extern void replace_blind_loops(PlannerInfo *root, RelOptInfo *join, RelOptInfo *outer,
								RelOptInfo *inner, JoinType type, const JoinPathExtraData *extra);

#endif
