/*
 * column_change.c
 *	  The locks that ALTER TABLE needs before it drops a column or changes its type.
 */
#include "postgres.h"

#include "catalog/namespace.h"
#include "catalog/pg_inherits.h"
#include "commands/tablecmds.h"
#include "miscadmin.h"
#include "storage/lmgr.h"
#include "utils/acl.h"
#include "utils/lsyscache.h"

#include "base/compat.h"
#include "base/role.h"
#include "base/version.h"
#include "catalog/disposal.h"
#include "lifecycle/attachment.h"
#include "lifecycle/column_change.h"

static List *
columns_named(const AlterTableStmt *statement, AlterTableType type)
{
	List *names = NIL;

	foreach_node(AlterTableCmd, command, statement->cmds)
		if (command->subtype == type)
			names = lappend(names, command->name);
	return names;
}

static bool
reads_any(const Listing *listing, List *tables, List *names)
{
	foreach_ptr(ObjectAddress, column, cube_columns(listing))
		foreach_ptr(char, name, list_member_oid(tables, column->objectId) ? names : NIL)
			if (get_attnum(column->objectId, name) == column->objectSubId)
				return true;
	return false;
}

/* While we wait for one cube, another may take its place. */
static List *
lock_cubes(List *tables, List *names)
{
	List *cubes = NIL;

	for (uint64 version = 0; names != NIL && version != directory_version();)
	{
		version = directory_version();
		cubes = NIL;
		foreach_ptr(Listing, listing, directory_read())
		{
			if (!reads_any(listing, tables, names))
				continue;

			/* Loading it would lock its tables, for which the holder of this may be waiting. */
			LockRelationOid(listing->definition, ShareUpdateExclusiveLock);

			Cube *cube = cube_by_id(listing->id);

			if (cube != NULL)
				cubes = lappend(cubes, cube);
		}
	}
	return cubes;
}

List *
cubes_of_columns(const AlterTableStmt *statement, AlterTableType type, List *tables)
{
	return lock_cubes(tables, columns_named(statement, type));
}

/*
 * A build locks the cube and then its tables, so this must too.  A reader of the cube need not have
 * locked a lookup, whose users would be held up if we waited for that reader only at commit.
 */
List *
lock_for_column_change(AlterTableStmt *statement)
{
	List *names = list_concat(columns_named(statement, AT_AlterColumnType),
							  columns_named(statement, AT_DropColumn));
	Oid relid = names != NIL ? RangeVarGetRelid(statement->relation, NoLock, true) : InvalidOid;

	if (!OidIsValid(relid) || !has_privs_of_role(GetUserId(), relation_owner(relid)) ||
		!sql_is_current())
		return NIL;
	foreach_ptr(Cube, cube, lock_cubes(find_all_inheritors(relid, NoLock, NULL), names))
		if (!cube->distributed)
			readers_await(cube);
	relid = AlterTableLookupRelation(statement, AccessExclusiveLock);
	return OidIsValid(relid) ? find_all_inheritors(relid, AccessExclusiveLock, NULL) : NIL;
}
