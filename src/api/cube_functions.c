/*
 * cube_functions.c
 *	  The SQL functions that define cubes.
 */
#include "postgres.h"

#include "fmgr.h"
#include "utils/builtins.h"

#include "lifecycle/describe.h"
#include "lifecycle/lifecycle.h"
#include "lifecycle/replace.h"

PG_FUNCTION_INFO_V1(cuboid_cube_create);
PG_FUNCTION_INFO_V1(cuboid_cube_replace);
PG_FUNCTION_INFO_V1(cuboid_cube_alter);
PG_FUNCTION_INFO_V1(cuboid_cube_drop);
PG_FUNCTION_INFO_V1(cuboid_cube_definition);

static char *
required_text(FunctionCallInfo fcinfo, int argument, const char *name)
{
	if (PG_ARGISNULL(argument))
		ereport(ERROR, errcode(ERRCODE_NULL_VALUE_NOT_ALLOWED),
				errmsg("argument \"%s\" must not be null", name));
	return text_to_cstring(PG_GETARG_TEXT_PP(argument));
}

static Jsonb *
optional_jsonb(FunctionCallInfo fcinfo, int argument)
{
	return PG_ARGISNULL(argument) ? NULL : PG_GETARG_JSONB_P(argument);
}

PGDLLEXPORT Datum
cuboid_cube_create(PG_FUNCTION_ARGS)
{
	char *name = required_text(fcinfo, 0, "name");

	cube_create(name, required_text(fcinfo, 1, "query"), optional_jsonb(fcinfo, 2));
	PG_RETURN_VOID();
}

PGDLLEXPORT Datum
cuboid_cube_replace(PG_FUNCTION_ARGS)
{
	char *name = required_text(fcinfo, 0, "name");
	int64 job = cube_replace(name, required_text(fcinfo, 1, "query"), optional_jsonb(fcinfo, 2));

	fcinfo->isnull = job == 0;
	return Int64GetDatum(job);
}

PGDLLEXPORT Datum
cuboid_cube_alter(PG_FUNCTION_ARGS)
{
	cube_alter(required_text(fcinfo, 0, "name"), optional_jsonb(fcinfo, 1));
	PG_RETURN_VOID();
}

PGDLLEXPORT Datum
cuboid_cube_drop(PG_FUNCTION_ARGS)
{
	char *name = required_text(fcinfo, 0, "name");
	bool if_exists = !PG_ARGISNULL(1) && PG_GETARG_BOOL(1);

	cube_drop_named(name, if_exists);
	PG_RETURN_VOID();
}

PGDLLEXPORT Datum
cuboid_cube_definition(PG_FUNCTION_ARGS)
{
	const Cube *cube = cube_require(required_text(fcinfo, 0, "name"));

	PG_RETURN_TEXT_P(cstring_to_text(describe_call(
		"cube_create", cube->name, describe_definition(cube->definition), cube->options)));
}
