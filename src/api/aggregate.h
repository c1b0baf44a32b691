/*
 * aggregate.h
 *	  What the support functions of the sketch aggregates share.
 *
 * A state is serialized as a bytea, and deserializing only copies it: the second argument of a
 * combine function is still that bytea, which it merges without first making a sketch of it.
 */
#ifndef CUBOID_AGGREGATE_H
#define CUBOID_AGGREGATE_H

#include "fmgr.h"

#include "base/table.h"

/* The state, or NULL before the first row that counts. */
static inline void *
aggregate_state(FunctionCallInfo fcinfo)
{
	return PG_ARGISNULL(0) ? NULL : PG_GETARG_POINTER(0);
}

static inline Datum
aggregate_return(FunctionCallInfo fcinfo, void *state)
{
	fcinfo->isnull = state == NULL;
	return PointerGetDatum(state);
}

/* Not PG_NARGS(): Citus merges sketches by a call that claims the arguments of the shards' call. */
static inline bool
aggregate_has_parameter(FunctionCallInfo fcinfo)
{
	return fcinfo->flinfo->fn_nargs > 2;
}

/* Switches to the context that states live in, and returns the former one. */
extern MemoryContext aggregate_enter(FunctionCallInfo fcinfo);

/* An argument that sets up the aggregate, which cannot be null or differ from row to row. */
extern Datum aggregate_parameter(FunctionCallInfo fcinfo, int argument, const char *name);
extern void aggregate_require_same(bool same, const char *name);

#endif
