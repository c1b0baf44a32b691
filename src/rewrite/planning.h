/*
 * planning.h
 *	  Planning a statement with cubes where they serve.
 */
#ifndef CUBOID_PLANNING_H
#define CUBOID_PLANNING_H

#include "nodes/params.h"
#include "nodes/plannodes.h"

#include "rewrite/miss.h"

/*
 * Set where Citus is loaded.  Citus turns a statement with one of its tables back into SQL, which
 * cannot name a cube's scan, so such a statement is left alone.  The local parts that Citus splits
 * off pass through the planner again, and may be served then.
 */
extern bool (*citus_table_hook)(Oid relid);

/* Defines the settings, and hooks into the planner. */
extern void planning_install(void);

/* Plans the query, and lists Verdicts for every cube whose fact table it reads. */
extern PlannedStmt *plan_with_verdicts(Query *query, const char *text, List **verdicts);

/* Plans an aggregate query that the cube can serve so that it reads one cuboid, as last built. */
extern PlannedStmt *plan_on_cuboid(Query *query, const Cube *cube, CuboidId cuboid);

#endif
