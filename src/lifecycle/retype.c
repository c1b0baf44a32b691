/*
 * retype.c
 *	  Carrying cubes over ALTER COLUMN TYPE, which the server refuses under a view or a trigger.
 *
 * A cube keeps its id, its options and its segments.  The new view makes those dirty, so whoever
 * keeps the cube current builds them again.
 */
#include "postgres.h"

#include "access/xact.h"
#include "miscadmin.h"
#include "utils/snapmgr.h"

#include "base/compat.h"
#include "base/owner.h"
#include "base/recover.h"
#include "base/wake.h"
#include "catalog/data_tables.h"
#include "catalog/definition.h"
#include "catalog/disposal.h"
#include "catalog/ledger.h"
#include "freshness/unwatch.h"
#include "freshness/watch.h"
#include "job/failure.h"
#include "lifecycle/lifecycle.h"
#include "lifecycle/retype.h"
#include "query/untyped_text.h"
#include "base/json.h"
#include "lifecycle/pinning.h"
#include "model/options.h"
#include "lifecycle/column_change.h"

static void
redefine(const Cube *cube, const Query *definition)
{
	Listing listing = cube_listing(cube);

	cube_invalidate(cube);
	cube_views_drop(cube);
	listing.definition = definition_store(cube->name, definition, cube->owner);
	directory_update(&listing);
}

/* What the log has of the column is of its former type, so the cube starts anew in the log. */
static void
unparse(const Cube *cube, List *tables)
{
	Query *definition = definition_read(cube->definition);
	RoleSwitch previous = role_become(cube->owner);
	Unparsed *kept = definition_unparsed(definition);
	Unparsed unparsed = kept != NULL ? *kept : (Unparsed){untyped_text(definition), ""};

	role_restore(previous);
	cube_require_unheld(cube, "alter");
	readers_exclude_at_commit(cube);
	foreach_ptr(WatchTrigger, trigger, cube_triggers(cube->id, InvalidOid))
		if (list_member_oid(tables, watch_trigger_form(trigger)->tgrelid))
			triggers_drop(list_make1(trigger));
	ledger_write(cube->id, NULL);
	redefine(cube, definition_for_unparsed(unparsed, cube->fact));
}

/*
 * A distributed cube is left to refuse the change.  Nobody has approved of what an automatic one's
 * expressions would mean for the new type.
 */
void
retype_before(const AlterTableStmt *statement, List *tables)
{
	foreach_ptr(Cube, cube, cubes_of_columns(statement, AT_AlterColumnType, tables))
	{
		if (cube->is_automatic)
			cube_drop_for_migration(cube);
		else if (!cube->distributed)
			unparse(cube, tables);
	}
}

/* A time may have gained or lost its zone. */
static void
pin_again(void *argument)
{
	const Cube *cube = argument;
	Listing listing = cube_listing(cube);

	listing.options = options_change(cube->options, json_parse("{\"time_zones\": null}"));
	(void) pin_model(cube->owner, definition_load(cube->definition, &(Dependencies){0}),
					 &listing.options, cube->options, cube->options);
	directory_update(&listing);
}

static void
parse_again(void *argument)
{
	const Cube *cube = argument;
	const Unparsed *unparsed = definition_unparsed(definition_read(cube->definition));
	OwnerSwitch caller;

	owner_become(cube->owner, &caller);

	Query *definition = definition_parse(unparsed->sql);

	owner_restore(&caller);
	redefine(lock_against_builds(cube), definition);

	/* Loading the cube tells what is wrong, if this fails. */
	(void) run_recoverably(pin_again, cube_by_id(cube->id));
	cube = cube_by_id(cube->id);
	if (cube->model != NULL)
		cube_install(cube->id, INSTALL_CHANGED);
	failure_forget(cube->id);
	wake_upkeep();
}

static void
restore(const Cube *cube, Unparsed unparsed)
{
	bool was_broken = unparsed.reason[0] != '\0';
	ErrorData *error = run_for_fault(parse_again, unconstify(Cube *, cube));

	if (error != NULL && strcmp(error->message, unparsed.reason) != 0)
		redefine(lock_against_builds(cube),
				 definition_for_unparsed((Unparsed){unparsed.sql, error->message}, cube->fact));
	cube = cube_by_id(cube->id);
	if (cube->model == NULL && !was_broken)
		ereport(WARNING, errcode(ERRCODE_INVALID_OBJECT_DEFINITION),
				errmsg("cube \"%s\" is broken: %s", cube->name, cube->fault),
				errdetail("Queries run without it."),
				errhint("Change the types of its other columns to match, or call cube_replace()."));
}

void
retype_after(void)
{
	foreach_ptr(Listing, listing, directory_read())
	{
		Unparsed *unparsed = definition_unparsed(definition_read(listing->definition));
		const Cube *cube = unparsed != NULL ? cube_by_id(listing->id) : NULL;

		if (cube != NULL)
			restore(cube, *unparsed);
	}
}
