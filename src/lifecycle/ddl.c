/*
 * ddl.c
 *	  Keeping the cubes in step with DDL.
 */
#include "postgres.h"

#include "catalog/namespace.h"
#include "catalog/pg_inherits.h"

#include "base/compat.h"
#include "catalog/data_tables.h"
#include "catalog/directory.h"
#include "freshness/watch.h"
#include "lifecycle/ddl.h"
#include "lifecycle/lifecycle.h"
#include "model/options.h"

void
ddl_after_drop(void)
{
	for (const Cube *cube; (cube = cube_orphaned()) != NULL;)
	{
		ereport(NOTICE, errmsg("drop cascades to cube \"%s\"", cube->name));
		cube_drop(cube, DROP_CASCADE);
	}
}

static void
rename_partition_column(const Cube *cube, Oid table, const RenameStmt *rename)
{
	if (cube == NULL || cube->model == NULL)
		return;

	Jsonb *options =
		options_rename_column(cube->model, cube->options, table, rename->subname, rename->newname);

	if (options != NULL)
		directory_update(&(Listing){cube->id, cube->name, cube->definition, cube->fact, options});
}

void
ddl_before_alter(const Node *statement)
{
	const RenameStmt *rename = (const RenameStmt *) statement;

	if (!IsA(rename, RenameStmt) || rename->renameType != OBJECT_COLUMN)
		return;

	Oid relid = RangeVarGetRelid(rename->relation, NoLock, true);

	if (OidIsValid(relid))
		foreach_oid(table, find_all_inheritors(relid, NoLock, NULL))
			foreach_ptr(Listing, listing, directory_read())
				if (listing->fact == table || watch_triggers(listing->id, table) != NIL)
					rename_partition_column(cube_by_id(listing->id), table, rename);
}

void
ddl_after_alter(const Node *statement)
{
	const AlterTableStmt *alter = (const AlterTableStmt *) statement;

	if (!IsA(alter, AlterTableStmt) ||
		linitial_node(AlterTableCmd, alter->cmds)->subtype != AT_ChangeOwner)
		return;

	Oid relid = RangeVarGetRelid(alter->relation, NoLock, true);

	foreach_ptr(Listing, listing, directory_read())
	{
		const Cube *cube = listing->definition == relid ? cube_by_id(listing->id) : NULL;

		if (cube != NULL && cube->model != NULL && !cube->distributed)
			data_tables_prepare(cube);
	}
}
