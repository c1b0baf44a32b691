/*
 * rework.h
 *	  Giving one owner's tables the automatic cubes that old and new queries together call for.
 *
 * It takes several transactions, so that writers are held off only while triggers are made:
 * rework_plan(), then rework_create() until that returns false, then rework_build().  Readers get
 * the new cubes, and lose those that they replace, at the last commit.  If that never comes, the
 * next review drops the unbuilt cubes.
 */
#ifndef CUBOID_REWORK_H
#define CUBOID_REWORK_H

#include "nodes/pg_list.h"

typedef struct Rework Rework;

/* The recorded queries that deserve a cube or another look, as SlowQueries. */
extern List *ripe_queries(void);

/*
 * NULL if those queries call for no change; they are then no longer ripe.  It plans for this share
 * of the budget.  The result lives in the current memory context, as must the later calls.
 */
extern Rework *rework_plan(List *ripe, int64 budget, double share);

extern bool rework_create(Rework *rework);

/*
 * Builds the new cubes and drops the replaced ones.  If that would exceed the budget it builds
 * nothing, and returns by what factor to plan smaller; otherwise 1.
 */
extern double rework_build(Rework *rework, int64 budget);

/* For a plan that cannot be carried out: its queries wait until they have run much more often. */
extern void queries_pass_over(List *ripe);

#endif
