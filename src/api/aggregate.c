/*
 * aggregate.c
 *	  What the support functions of the sketch aggregates share.
 */
#include "postgres.h"

#include "api/aggregate.h"

PG_FUNCTION_INFO_V1(cuboid_sketch_deserialize);

MemoryContext
aggregate_enter(FunctionCallInfo fcinfo)
{
	MemoryContext context;

	if (!AggCheckCallContext(fcinfo, &context))
		elog(ERROR, "aggregate support function called outside an aggregate");
	return MemoryContextSwitchTo(context);
}

Datum
aggregate_parameter(FunctionCallInfo fcinfo, int argument, const char *name)
{
	if (PG_ARGISNULL(argument))
		ereport(ERROR, errcode(ERRCODE_NULL_VALUE_NOT_ALLOWED),
				errmsg("argument \"%s\" of the aggregate cannot be null", name),
				errhint("Write a constant."));
	return PG_GETARG_DATUM(argument);
}

void
aggregate_require_same(bool same, const char *name)
{
	if (!same)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("argument \"%s\" of the aggregate cannot differ within a group", name),
				errhint("Write a constant, or group by it."));
}

PGDLLEXPORT Datum
cuboid_sketch_deserialize(PG_FUNCTION_ARGS)
{
	PG_RETURN_POINTER(PG_GETARG_BYTEA_P_COPY(0));
}
