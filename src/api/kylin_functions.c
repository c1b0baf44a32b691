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

PGDLLEXPORT Datum
cuboid_cube_import_kylin(PG_FUNCTION_ARGS)
{
	if (PG_ARGISNULL(0))
		ereport(ERROR, errcode(ERRCODE_NULL_VALUE_NOT_ALLOWED),
				errmsg("argument \"model\" must not be null"),
				errhint("Pass the JSON of Kylin's model descriptor."));

	Jsonb *model = PG_GETARG_JSONB_P(0);
	Jsonb *descriptor = PG_ARGISNULL(1) ? NULL : PG_GETARG_JSONB_P(1);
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
