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
#include "freshness/unwatch.h"
#include "lifecycle/adoption.h"
#include "lifecycle/attachment.h"
#include "lifecycle/retype.h"
#include "lifecycle/column_change.h"
#include "workload/harmless.h"

static void
rename_in_options(const Cube *cube, Oid table, const RenameStmt *rename)
{
	if (cube == NULL || cube->model == NULL)
		return;

	Listing listing = cube_listing(cube);

	listing.options =
		options_rename_column(cube->model, cube->options, table, rename->subname, rename->newname);
	if (listing.options == NULL)
		return;
	directory_update(&listing);
	cells_view_label(&listing);
}

/* Options name columns that the definition need not have.  The old name still finds the column. */
static void
before_rename(const RenameStmt *rename)
{
	Oid relid = rename->renameType == OBJECT_COLUMN
					? RangeVarGetRelid(rename->relation, NoLock, true)
					: InvalidOid;

	if (OidIsValid(relid))
		foreach_oid(table, find_all_inheritors(relid, NoLock, NULL))
			foreach_ptr(Listing, listing, directory_read())
				if (listing->fact == table || watch_triggers(listing->id, table) != NIL)
					rename_in_options(cube_by_id(listing->id), table, rename);
}

static bool
has_command(const AlterTableStmt *alter, AlterTableType type)
{
	foreach_node(AlterTableCmd, command, alter->cmds)
		if (command->subtype == type)
			return true;
	return false;
}

static void
before_drop(void)
{
	foreach_ptr(Listing, listing, directory_read())
		if (listing->is_automatic)
			cube_attach_to_columns(listing);
}

static void
before_alter(AlterTableStmt *alter)
{
	List *tables = lock_for_column_change(alter);

	/* Triggers that a crash or a rollback has left without their cube would refuse the change. */
	if (tables != NIL)
		triggers_sweep();
	if (has_command(alter, AT_DropColumn) || has_command(alter, AT_DropConstraint))
		before_drop();
	adoption_before_alter(alter);
	if (tables != NIL)
		retype_before(alter, tables);
}

void
ddl_before(Node *statement)
{
	if (IsA(statement, RenameStmt))
		before_rename((const RenameStmt *) statement);
	else if (IsA(statement, AlterTableStmt))
		before_alter((AlterTableStmt *) statement);
	else if (IsA(statement, DropStmt) || IsA(statement, DropOwnedStmt))
		before_drop();
}

static bool
is_watched(const Listing *listing, Oid relid)
{
	return listing->fact == relid ||
		   (OidIsValid(relid) && cube_triggers(listing->id, relid) != NIL);
}

/* Whoever is given the definition is given the cube. */
static void
after_change_of_owner(Oid relid)
{
	foreach_ptr(Listing, listing, directory_read())
	{
		bool is_source = listing->is_automatic && is_watched(listing, relid);
		const Cube *cube =
			is_source || listing->definition == relid ? cube_by_id(listing->id) : NULL;

		if (cube == NULL)
			continue;
		if (is_source && (cube->model == NULL || !owner_suits(cube->model, cube->owner)))
			cube_drop_for_migration(cube);
		else if (!is_source && cube->model != NULL && !cube->distributed)
			data_tables_prepare(cube);
	}
}

void
ddl_after(const Node *statement)
{
	const AlterTableStmt *alter = (const AlterTableStmt *) statement;

	if (IsA(statement, CommentStmt))
		adopt_after_comment((const CommentStmt *) statement);
	if (!IsA(statement, AlterTableStmt))
		return;
	if (has_command(alter, AT_ChangeOwner))
		after_change_of_owner(RangeVarGetRelid(alter->relation, NoLock, true));
	if (has_command(alter, AT_AlterColumnType))
		retype_after();
}
