/*
 * adoption.c
 *	  Bringing cubes back from a dump of the schema alone.
 */
#include "postgres.h"

#include "catalog/namespace.h"
#include "miscadmin.h"
#include "utils/lsyscache.h"

#include "base/compat.h"
#include "base/table.h"
#include "base/version.h"
#include "catalog/cube.h"
#include "catalog/data_names.h"
#include "catalog/definition.h"
#include "lifecycle/adoption.h"

/* The cube that the relation is the view of the cells of, by its name; or NULL. */
static char *
cube_of_cells(Oid relid)
{
	char *name = get_rel_name(relid);
	int length = (int) strlen(name) - (int) strlen("_" CELLS_SUFFIX);

	if (length <= 0 || strcmp(name + length, "_" CELLS_SUFFIX) != 0 ||
		own_relid(DATA_SCHEMA, name) != relid)
		return NULL;
	return pnstrdup(name, length);
}

/* Loading the cube corrects it.  That may fail as long as the restore goes on. */
static Oid
first_relation(Oid definition)
{
	foreach_node(RangeTblEntry, entry, definition_read(definition)->rtable)
		if (entry->rtekind == RTE_RELATION && entry->relid != definition)
			return entry->relid;
	return definition;
}

static bool
is_listed(const char *name)
{
	foreach_ptr(Listing, listing, directory_read())
		if (strcmp(listing->name, name) == 0)
			return true;
	return false;
}

void
adopt_after_comment(const CommentStmt *statement)
{
	if (statement->objtype != OBJECT_VIEW || IsBinaryUpgrade || !superuser())
		return;

	char *name = cube_of_cells(
		RangeVarGetRelid(makeRangeVarFromNameList((List *) statement->object), NoLock, false));
	Listing *listing = name != NULL ? listing_from_text(statement->comment) : NULL;

	if (listing == NULL || is_listed(name) || !sql_is_current())
		return;
	listing->name = name;
	listing->definition = own_relid(DATA_SCHEMA, data_relation_name(name, DEFINITION_SUFFIX));
	if (!OidIsValid(listing->definition))
		return;
	listing->fact = first_relation(listing->definition);
	listing->is_adopted = true;
	directory_insert(listing);
	cube_invalidate(cube_by_id(listing->id));
}

void
adoption_before_alter(const AlterTableStmt *statement)
{
	if (linitial_node(AlterTableCmd, statement->cmds)->subtype == AT_DisableTrigAll &&
		superuser() &&
		RangeVarGetRelid(statement->relation, NoLock, true) ==
			own_relid(CATALOG_SCHEMA, "cube_catalog"))
		directory_make_way();
}
