/*
 * cube_functions.c
 *	  The SQL functions that define cubes.
 */
#include "postgres.h"

#include "catalog/namespace.h"
#include "fmgr.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"

#include "lifecycle/lifecycle.h"

PG_FUNCTION_INFO_V1(cuboid_cube_create);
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

	if (if_exists && cube_by_name(name) == NULL)
		ereport(NOTICE, errmsg("cube \"%s\" does not exist, skipping", name));
	else
		cube_drop(cube_require_owned(name), DROP_RESTRICT);
	PG_RETURN_VOID();
}

/* Between tags that it does not contain. */
static char *
dollar_quoted(const char *text)
{
	char *tag = "$";

	for (int number = 1; strstr(text, psprintf("%s$", tag)) != NULL; number++)
		tag = psprintf("$cube%d", number);
	return psprintf("%s$\n%s\n%s$", tag, text, tag);
}

static char *
definition_text(const Cube *cube)
{
	char *sql = TextDatumGetCString(DirectFunctionCall2(
		pg_get_viewdef_ext, ObjectIdGetDatum(cube->definition), BoolGetDatum(true)));

	sql[strlen(sql) - 1] = '\0'; /* the semicolon */
	return sql;
}

PGDLLEXPORT Datum
cuboid_cube_definition(PG_FUNCTION_ARGS)
{
	const Cube *cube = cube_require(required_text(fcinfo, 0, "name"));
	Oid sibling = fcinfo->flinfo->fn_oid;
	char *schema =
		FunctionIsVisible(sibling) ? NULL : get_namespace_name(get_func_namespace(sibling));

	PG_RETURN_TEXT_P(cstring_to_text(
		psprintf("SELECT %s(%s, %s, %s);", quote_qualified_identifier(schema, "cube_create"),
				 quote_literal_cstr(cube->name), dollar_quoted(definition_text(cube)),
				 quote_literal_cstr(JsonbToCString(NULL, &cube->options->root, -1)))));
}
