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
#include "base/role.h"
#include "freshness/unwatch.h"
#include "lifecycle/adoption.h"
#include "lifecycle/attachment.h"
#include "lifecycle/retype.h"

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
	/* Triggers that a crash has left without their cube would refuse these. */
	if (has_command(alter, AT_DropColumn) || has_command(alter, AT_AlterColumnType))
		triggers_sweep();
	if (has_command(alter, AT_DropColumn) || has_command(alter, AT_DropConstraint))
		before_drop();
	adoption_before_alter(alter);
	retype_before(alter);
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

/*
 * Whoever is given the definition is given the cube.  An automatic one runs as the owner of its
 * table, who may be about to be dropped.
 */
static void
after_change_of_owner(Oid relid)
{
	foreach_ptr(Listing, listing, directory_read())
	{
		bool is_concerned =
			listing->definition == relid || (listing->is_automatic && listing->fact == relid);
		const Cube *cube = is_concerned ? cube_by_id(listing->id) : NULL;

		if (cube == NULL)
			continue;
		if (cube->definition != relid && cube->owner != relation_owner(relid))
			cube_drop(cube, DROP_CASCADE);
		else if (cube->definition == relid && cube->model != NULL && !cube->distributed)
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
	retype_after(alter);
}
