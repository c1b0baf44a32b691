/*
 * time_functions.c
 *	  The buckets of time levels, as SQL functions.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "fmgr.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"

#include "model/buckets.h"

PG_FUNCTION_INFO_V1(cuboid_bucket_of);
PG_FUNCTION_INFO_V1(cuboid_bucket_start);

typedef struct LevelCall
{
	Oid type;
	Level level;
	bool is_constant;
} LevelCall;

/* The argument "time" has a time's type, and those after it describe the level. */
static LevelCall *
level_call(FunctionCallInfo fcinfo, int time)
{
	FmgrInfo *function = fcinfo->flinfo;
	LevelCall *call = function->fn_extra;

	if (call != NULL && call->is_constant)
		return call;
	if (call == NULL)
		call = function->fn_extra = MemoryContextAllocZero(function->fn_mcxt, sizeof(LevelCall));
	call->type = getBaseType(get_fn_expr_argtype(function, time));
	if (!type_is_time(call->type))
		ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
				errmsg("type %s has no buckets", format_type_be(call->type)),
				errhint("Pass a timestamptz, a timestamp or a date."));
	call->level = level_of_arguments(PG_GETARG_DATUM(time + 1), PG_GETARG_DATUM(time + 2),
									 PG_GETARG_DATUM(time + 3));
	call->is_constant = get_fn_expr_arg_stable(function, time + 1) &&
						get_fn_expr_arg_stable(function, time + 2) &&
						get_fn_expr_arg_stable(function, time + 3);
	return call;
}

PGDLLEXPORT Datum
cuboid_bucket_of(PG_FUNCTION_ARGS)
{
	LevelCall *call = level_call(fcinfo, 0);

	PG_RETURN_INT64(level_bucket(&call->level, time_from_datum(call->type, PG_GETARG_DATUM(0))));
}

PGDLLEXPORT Datum
cuboid_bucket_start(PG_FUNCTION_ARGS)
{
	LevelCall *call = level_call(fcinfo, 1);
	Level local = {.unit = call->level.unit};

	return time_to_datum(call->type,
						 level_bucket_start(call->type == TIMESTAMPTZOID ? &call->level : &local,
											PG_GETARG_INT64(0)));
}
