/*
 * ddl_triggers.c
 *	  Keeping the catalog in step with DDL and with restores.
 */
#include "postgres.h"

#include "catalog/namespace.h"
#include "catalog/pg_inherits.h"
#include "commands/event_trigger.h"
#include "fmgr.h"

#include "lifecycle/lifecycle.h"
#include "base/compat.h"
#include "catalog/data_tables.h"
#include "catalog/directory.h"
#include "model/options.h"

PG_FUNCTION_INFO_V1(cuboid_catalog_changed);
PG_FUNCTION_INFO_V1(cuboid_after_drop);
PG_FUNCTION_INFO_V1(cuboid_before_alter);
PG_FUNCTION_INFO_V1(cuboid_after_alter);

PGDLLEXPORT Datum
cuboid_catalog_changed(PG_FUNCTION_ARGS)
{
	directory_invalidate();
	return PointerGetDatum(NULL);
}

/* A cube goes with its definition. */
PGDLLEXPORT Datum
cuboid_after_drop(PG_FUNCTION_ARGS)
{
	for (const Cube *cube; (cube = cube_orphaned()) != NULL;)
	{
		ereport(NOTICE, errmsg("drop cascades to cube \"%s\"", cube->name));
		cube_drop(cube, DROP_CASCADE);
	}
	PG_RETURN_VOID();
}

static Node *
statement_of(FunctionCallInfo fcinfo)
{
	if (!CALLED_AS_EVENT_TRIGGER(fcinfo))
		elog(ERROR, "not fired by event trigger manager");
	return ((EventTriggerData *) fcinfo->context)->parsetree;
}

static void
rename_partition_column(const Cube *cube, const RenameStmt *rename)
{
	if (cube == NULL || cube->model == NULL)
		return;

	Jsonb *options =
		options_rename_column(cube->model, cube->options, rename->subname, rename->newname);

	if (options != NULL)
		directory_update(&(Listing){cube->id, cube->name, cube->definition, cube->fact, options});
}

/*
 * "partition_by" may name a column that the definition does not.  This runs while the old name
 * still finds it, and is undone if the statement fails.
 */
PGDLLEXPORT Datum
cuboid_before_alter(PG_FUNCTION_ARGS)
{
	const RenameStmt *rename = (RenameStmt *) statement_of(fcinfo);

	if (!IsA(rename, RenameStmt) || rename->renameType != OBJECT_COLUMN)
		PG_RETURN_VOID();

	Oid relid = RangeVarGetRelid(rename->relation, NoLock, true);

	if (OidIsValid(relid))
		foreach_oid(table, find_all_inheritors(relid, NoLock, NULL))
			foreach_ptr(Listing, listing, directory_read())
				if (listing->fact == table)
					rename_partition_column(cube_by_id(listing->id), rename);
	PG_RETURN_VOID();
}

/* Whoever is given the definition is given the cube. */
PGDLLEXPORT Datum
cuboid_after_alter(PG_FUNCTION_ARGS)
{
	const AlterTableStmt *alter = (AlterTableStmt *) statement_of(fcinfo);

	if (!IsA(alter, AlterTableStmt) ||
		linitial_node(AlterTableCmd, alter->cmds)->subtype != AT_ChangeOwner)
		PG_RETURN_VOID();

	Oid relid = RangeVarGetRelid(alter->relation, NoLock, true);

	foreach_ptr(Listing, listing, directory_read())
	{
		const Cube *cube = listing->definition == relid ? cube_by_id(listing->id) : NULL;

		if (cube != NULL && cube->model != NULL && !cube->distributed)
			data_tables_prepare(cube);
	}
	PG_RETURN_VOID();
}
