/*
 * reports.h
 *	  What the cubes on all shards say of themselves, as rows on the coordinator.
 *
 * Each of these is the result of the set-returning function of that name, for a distributed cube.
 */
#ifndef CUBOID_CITUS_REPORTS_H
#define CUBOID_CITUS_REPORTS_H

#include "fmgr.h"

#include "catalog/cube.h"

/* Whether these functions are the ones to ask.  The cube may be NULL. */
static inline bool
shards_have_report(const Cube *cube)
{
	return cube != NULL && cube->distributed && cube_may_inspect(cube);
}

extern Datum shards_segments_of(FunctionCallInfo fcinfo, const Cube *cube);
extern Datum shards_cuboids_of(FunctionCallInfo fcinfo, const Cube *cube);
extern Datum shards_workload_of(FunctionCallInfo fcinfo, const Cube *cube);
extern Datum shards_cube_verify(FunctionCallInfo fcinfo, const Cube *cube);

#endif
