/*
 * worker.c
 *	  Making the cubes on one node's shards what the coordinator says they should be.
 *
 * Nothing here goes beyond what the caller could do with cube_create(), cube_alter() and
 * cube_drop().  The comment on a shard cube's definition keeps the text that it was created from.
 */
#include "postgres.h"

#include "catalog/pg_class.h"
#include "catalog/pg_type.h"
#include "commands/comment.h"
#include "executor/spi.h"
#include "miscadmin.h"
#include "utils/acl.h"
#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/snapmgr.h"

#include "base/compat.h"
#include "base/role.h"
#include "catalog/directory.h"
#include "citus/shard_definition.h"
#include "citus/sql.h"

PG_FUNCTION_INFO_V1(cuboid_prepare_shards);

enum
{
	ARGUMENT_NAME,
	ARGUMENT_OWNER,
	ARGUMENT_OPTIONS,
	ARGUMENT_SHARDS,
	ARGUMENT_DEFINITIONS
};

static List *
texts_argument(FunctionCallInfo fcinfo, int argument)
{
	List *texts = NIL;
	Datum *items;
	int count;

	deconstruct_array(PG_GETARG_ARRAYTYPE_P(argument), TEXTOID, -1, false, TYPALIGN_INT, &items,
					  NULL, &count);
	for (int i = 0; i < count; i++)
		texts = lappend(texts, makeString(TextDatumGetCString(items[i])));
	return texts;
}

/* The shard's id, if this is the cube on a shard of the named one.  Otherwise NULL. */
static char *
shard_of(const Listing *listing, const char *cube)
{
	char *separator = strrchr(listing->name, SHARD_SEPARATOR);
	char *table = get_rel_name(listing->fact);
	char *suffix = table != NULL ? strrchr(table, '_') : NULL;

	if (separator == NULL || suffix == NULL ||
		strcmp(listing->name, shard_cube_name(cube, suffix + 1)) != 0)
		return NULL;
	return suffix + 1;
}

/* Those whose shards have left, or are not wanted any more. */
static List *
stray_cubes(const char *cube, List *shards)
{
	List *names = NIL;

	foreach_ptr(Listing, listing, directory_read())
	{
		char *shard = shard_of(listing, cube);

		if (shard != NULL && !list_member(shards, makeString(shard)))
			names = lappend(names, pstrdup(listing->name));
	}
	return names;
}

static void
drop_cube(const char *name)
{
	sql_rows(psprintf("SELECT %s(%s, true)", sql_interface("cube_drop"), sql_literal(name)));
}

static void
create_cube(const char *name, Oid owner, const char *definition, const char *options)
{
	RoleSwitch caller = role_become(owner);

	sql_rows(psprintf("SELECT %s(%s, %s, %s)", sql_interface("cube_create"), sql_literal(name),
					  sql_literal(definition), sql_literal(options)));
	CreateComments(cube_require(name)->definition, RelationRelationId, 0, definition);
	role_restore(caller);
}

/* A null resets each option that is not given anew. */
static void
replace_options(const Cube *cube, const char *options)
{
	const char *current = JsonbToCString(NULL, &cube->options->root, -1);

	if (strcmp(current, options) != 0)
		sql_rows(psprintf("SELECT %s(%s, coalesce(jsonb_object_agg(key, NULL), '{}') || %s) "
						  "FROM jsonb_each(%s)",
						  sql_interface("cube_alter"), sql_literal(cube->name),
						  sql_literal(options), sql_literal(current)));
}

static bool
is_made_from(const Cube *cube, Oid owner, const char *definition)
{
	const char *original = GetComment(cube->definition, RelationRelationId, 0);

	return cube->owner == owner && original != NULL && strcmp(original, definition) == 0;
}

static void
prepare_cube(const char *name, Oid owner, const char *definition, const char *options)
{
	const Cube *cube = cube_by_name(name);

	if (cube != NULL && is_made_from(cube, owner, definition))
	{
		replace_options(cube, options);
		return;
	}
	if (cube != NULL)
		drop_cube(name);
	create_cube(name, owner, definition, options);
}

static void
check_call(FunctionCallInfo fcinfo)
{
	for (int i = 0; i < PG_NARGS(); i++)
		if (PG_ARGISNULL(i))
			ereport(ERROR, errcode(ERRCODE_NULL_VALUE_NOT_ALLOWED),
					errmsg("arguments must not be null"));
	if (list_length(texts_argument(fcinfo, ARGUMENT_SHARDS)) !=
		list_length(texts_argument(fcinfo, ARGUMENT_DEFINITIONS)))
		ereport(ERROR, errcode(ERRCODE_ARRAY_SUBSCRIPT_ERROR),
				errmsg("there must be one definition for each shard"));
	if (castNode(CallContext, fcinfo->context)->atomic)
		ereport(ERROR, errcode(ERRCODE_ACTIVE_SQL_TRANSACTION),
				errmsg("cuboid.prepare_shards() cannot run inside a transaction block"));
}

static Oid
owner_argument(FunctionCallInfo fcinfo)
{
	char *name = text_to_cstring(PG_GETARG_TEXT_PP(ARGUMENT_OWNER));
	Oid owner = get_role_oid(name, false);

	if (!has_privs_of_role(GetUserId(), owner))
		ereport(ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
				errmsg("must have the privileges of role \"%s\"", name));
	return owner;
}

/* It commits after each shard, so that it never keeps the writers of two shards waiting. */
PGDLLEXPORT Datum
cuboid_prepare_shards(PG_FUNCTION_ARGS)
{
	check_call(fcinfo);
	SPI_connect_ext(SPI_OPT_NONATOMIC);

	char *cube = text_to_cstring(PG_GETARG_TEXT_PP(ARGUMENT_NAME));
	Oid owner = owner_argument(fcinfo);
	char *options = JsonbToCString(NULL, &PG_GETARG_JSONB_P(ARGUMENT_OPTIONS)->root, -1);
	List *shards = texts_argument(fcinfo, ARGUMENT_SHARDS);
	List *definitions = texts_argument(fcinfo, ARGUMENT_DEFINITIONS);

	foreach_ptr(char, name, stray_cubes(cube, shards))
	{
		drop_cube(name);
		SPI_commit();
	}
	for (int i = 0; i < list_length(shards); i++)
	{
		PushActiveSnapshot(GetTransactionSnapshot());
		prepare_cube(shard_cube_name(cube, strVal(list_nth(shards, i))), owner,
					 strVal(list_nth(definitions, i)), options);
		PopActiveSnapshot();
		SPI_commit();
	}
	SPI_finish();
	PG_RETURN_VOID();
}
