/*
 * plan_cache.h
 *	  The plans of the latest live queries.
 *
 * The server's own cache needs a statement's text, and these have none.
 */
#ifndef CUBOID_PLAN_CACHE_H
#define CUBOID_PLAN_CACHE_H

#include "nodes/plannodes.h"

typedef PlannedStmt *(*PlanMaker)(void *argument);

/*
 * The plan that was made for an equal() key, or else a new one.  It is the caller's, and is locked.
 */
extern PlannedStmt *plan_cache_get(List *key, PlanMaker make, void *argument);

/* The same only to look at, until the next call. */
extern const PlannedStmt *plan_cache_peek(List *key, PlanMaker make, void *argument);

#endif
