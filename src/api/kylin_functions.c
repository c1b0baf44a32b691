/*
 * kylin_functions.c
 *	  The SQL function cube_import_kylin.
 */
#include "postgres.h"

#include "fmgr.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"

#include "lifecycle/lifecycle.h"
#include "base/compat.h"
#include "kylin/import.h"

PG_FUNCTION_INFO_V1(cuboid_cube_import_kylin);

static Jsonb *
descriptor_argument(FunctionCallInfo fcinfo, int argument, const char *name)
{
	if (PG_ARGISNULL(argument))
		ereport(ERROR, errcode(ERRCODE_NULL_VALUE_NOT_ALLOWED),
				errmsg("argument \"%s\" must not be null", name),
				errhint("Pass the JSON of Kylin's %s descriptor.", name));
	return PG_GETARG_JSONB_P(argument);
}

PGDLLEXPORT Datum
cuboid_cube_import_kylin(PG_FUNCTION_ARGS)
{
	Jsonb *model = descriptor_argument(fcinfo, 0, "model");
	Jsonb *descriptor = descriptor_argument(fcinfo, 1, "cube");
	const char *schema = get_namespace_name(get_func_namespace(fcinfo->flinfo->fn_oid));
	KylinCube cube = kylin_translate(model, descriptor, schema);

	if (!PG_ARGISNULL(2))
		cube.name = text_to_cstring(PG_GETARG_TEXT_PP(2));
	if (cube.name == NULL)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE), errmsg("Kylin cube has no name"),
				errhint("Pass a name as the third argument."));
	cube_create(cube.name, cube.query, cube.options);
	foreach_ptr(char, note, cube.notes)
		ereport(NOTICE, errmsg_internal("%s", note));
	PG_RETURN_VOID();
}
