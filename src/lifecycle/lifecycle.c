/*
 * lifecycle.c
 *	  Creating, altering and dropping cubes, as the current user.
 */
#include "postgres.h"

#include "access/xact.h"
#include "catalog/objectaddress.h"
#include "miscadmin.h"
#include "storage/lmgr.h"
#include "tcop/utility.h"
#include "utils/acl.h"
#include "utils/lsyscache.h"
#include "utils/rls.h"
#include "utils/snapmgr.h"
#include "lifecycle/attachment.h"

#include "base/compat.h"
#include "base/owner.h"
#include "base/sizes.h"
#include "base/table.h"
#include "base/wake.h"
#include "catalog/data_tables.h"
#include "catalog/definition.h"
#include "catalog/directory.h"
#include "changes/indexes.h"
#include "changes/trim.h"
#include "citus/shard_cubes.h"
#include "freshness/triggers.h"
#include "job/failure.h"
#include "lifecycle/lifecycle.h"
#include "lifecycle/pinning.h"
#include "maintenance/lookups.h"
#include "model/options.h"
#include "catalog/disposal.h"
#include "freshness/early_triggers.h"
#include "freshness/unwatch.h"

#define QUICKLY_BUILT_PAGES 500

void
cube_check_name(const char *name)
{
	if (name[0] == '\0' || strlen(name) > MAX_CUBE_NAME)
		ereport(ERROR, errcode(ERRCODE_INVALID_NAME), errmsg("invalid cube name \"%s\"", name),
				errhint("Use from 1 to %d bytes.", MAX_CUBE_NAME));
}

static void
require_free_name(const char *name)
{
	const Cube *other = cube_by_name(name);

	if (other != NULL && other->is_adopted && segments_read(other->store, NULL) == NIL)
		cube_drop(cube_require_owned(name), DROP_RESTRICT);
	else if (other != NULL)
		ereport(ERROR, errcode(ERRCODE_DUPLICATE_OBJECT),
				errmsg("cube \"%s\" already exists", other->name),
				errhint("Change its options with cube_alter(), or drop it with cube_drop()."));
}

static void
require_privilege(Oid relid, Oid owner, AclMode privilege)
{
	if (pg_class_aclcheck(relid, owner, privilege) != ACLCHECK_OK)
		ereport(ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
				errmsg("permission denied for \"%s\"", get_rel_name(relid)),
				errhint("The owner of a cube needs the SELECT and TRIGGER privileges on its "
						"tables, and SELECT on its views."));
}

static void
check_sources(const Model *model, Oid owner)
{
	for (int i = 0; i < model->source_count; i++)
	{
		const Source *source = &model->sources[i];

		require_privilege(source->relid, owner, ACL_SELECT);
		if (!source->opaque)
			require_privilege(source->relid, owner, ACL_TRIGGER);
		if (check_enable_rls(source->relid, owner, true) == RLS_ENABLED)
			ereport(ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
					errmsg("row-level security hides rows of table \"%s\" from the cube's owner",
						   get_rel_name(source->relid)),
					errhint("Create the cube as a role that the policies do not apply to."));
	}
}

static void
check_named_relations(const Query *definition, Oid owner)
{
	foreach_node(RangeTblEntry, entry, definition->rtable)
		if (entry->rtekind == RTE_RELATION)
			require_privilege(entry->relid, owner, ACL_SELECT);
}

/* A schema that was restored without its comments has a cube's relations, but not the cube. */
static void
drop_remains(const char *name)
{
	Oid view = own_relid(DATA_SCHEMA, data_relation_name(name, DEFINITION_SUFFIX));

	if (!OidIsValid(view))
		return;
	if (!has_privs_of_role(GetUserId(), relation_owner(view)))
		aclcheck_error(ACLCHECK_NOT_OWNER, OBJECT_VIEW, get_rel_name(view));
	data_tables_drop(name, view, DROP_RESTRICT);
	triggers_sweep();
}

static bool
names_library(const char *setting)
{
	return setting != NULL && strstr(setting, "cuboid") != NULL;
}

static void
advise_preloading(void)
{
	if (!names_library(shared_preload_libraries_string) &&
		!names_library(session_preload_libraries_string))
		ereport(NOTICE, errmsg("new connections will not use cubes until cuboid is preloaded"),
				errhint("Add cuboid to session_preload_libraries or shared_preload_libraries."));
}

/* Drops those that the model, which may be NULL, does not have. */
static void
drop_stored_lookups(const Cube *cube, const Model *model)
{
	for (int source = FACT_SOURCE + 1; source < MAX_SOURCES; source++)
	{
		bool is_kept =
			model != NULL && source < model->source_count && model->sources[source].stored != NULL;

		if (is_kept || !lookup_tables_drop(cube->name, source))
			continue;
		cube_require_unheld(cube, "alter");
		segments_forget(lookup_store_id(cube->id, source));
		triggers_remove(lookup_store_id(cube->id, source));
	}
}

Cube *
cube_install(int64 id, Installation kind)
{
	Cube *cube = cube_by_id(id);

	cube_require_model(cube);
	drop_stored_lookups(cube, cube->model);
	if (cube->distributed)
		shards_define(cube, kind != INSTALL_CHANGED);
	else
	{
		data_tables_prepare(cube);
		if (kind == INSTALL_NEW_IN_BLOCK || kind == INSTALL_FOR_BUILD)
			triggers_install_early(cube, kind == INSTALL_FOR_BUILD);
		else
			triggers_install(cube);
	}
	cube_invalidate(cube);
	CommandCounterIncrement();
	return cube;
}

Blueprint
blueprint_check(const char *query, Jsonb *options, Oid owner, Jsonb *predecessor)
{
	Blueprint blueprint = {definition_parse(query), options_change(NULL, options), .owner = owner};

	check_named_relations(blueprint.definition, owner);
	blueprint.model = pin_model(owner, blueprint.definition, &blueprint.options, NULL, predecessor);
	check_sources(blueprint.model, owner);
	blueprint.is_distributed = distribution_hook(blueprint.model);
	stored_lookups_check_size(blueprint.model);
	return blueprint;
}

Cube *
cube_make(const char *name, const Blueprint *blueprint, Installation kind)
{
	Listing listing = {.name = pstrdup(name),
					   .fact = blueprint->model->sources[FACT_SOURCE].relid,
					   .options = blueprint->options,
					   .is_automatic = blueprint->is_automatic};

	require_free_name(name);
	drop_remains(name);
	listing.definition = definition_store(name, blueprint->definition, blueprint->owner);
	directory_insert(&listing);
	triggers_remove(listing.id); /* restored with a table, for a cube that had this id */

	Cube *cube = cube_install(listing.id, kind);

	if (listing.is_automatic)
		cube_attach_to_columns(&listing);
	advise_preloading();
	if (cube->model->options.auto_refresh && !cube->distributed)
		advise_indexes(cube);
	return cube;
}

Cube *
cube_create(const char *name, const char *query, Jsonb *options)
{
	PreventCommandIfReadOnly("cube_create()");
	cube_check_name(name);
	require_free_name(name);

	Blueprint blueprint = blueprint_check(query, options, GetUserId(), NULL);

	/* A build may follow in the same statement too, which matters only if it takes long. */
	bool may_go_on = IsTransactionBlock() ||
					 table_pages(blueprint.model->sources[FACT_SOURCE].relid) > QUICKLY_BUILT_PAGES;

	return cube_make(name, &blueprint, may_go_on ? INSTALL_NEW_IN_BLOCK : INSTALL_NEW);
}

Cube *
lock_against_builds(const Cube *cube)
{
	LockRelationOid(cube->definition, ShareUpdateExclusiveLock);

	Cube *current = cube_by_id(cube->id);

	if (current == NULL)
		ereport(ERROR, errcode(ERRCODE_UNDEFINED_OBJECT),
				errmsg("cube \"%s\" was dropped concurrently", cube->name));
	return current;
}

/* While we wait, it may be replaced or given away. */
static Cube *
lock_named(const char *name)
{
	Oid locked = InvalidOid;
	Cube *cube;

	while ((cube = cube_require_owned(name))->definition != locked)
	{
		locked = cube->definition;
		LockRelationOid(locked, ShareUpdateExclusiveLock);
	}
	return cube;
}

static bool
same_dimensions(const Model *before, const Model *after)
{
	if (before == NULL || before->dimension_count != after->dimension_count)
		return false;
	for (int i = 0; i < after->dimension_count; i++)
		if (!equal(before->attributes[i].expression, after->attributes[i].expression))
			return false;
	return true;
}

static bool
same_axis(const Model *before, const Model *after)
{
	const Axis *first = before ? before->options.axis : NULL;
	const Axis *second = after->options.axis;

	if (first == NULL || second == NULL)
		return before != NULL && first == second;
	return equal(axis_columns(first), axis_columns(second)) &&
		   strcmp(axis_format(first), axis_format(second)) == 0;
}

/* The segments stay clean, so a plain build would find nothing to do. */
static void
advise_rebuilding(const Cube *before, const Cube *after)
{
	if (options_differ_in_layout(before->options, after->options) &&
		segments_latest(after->store, segments_read(after->store, GetActiveSnapshot())) != NULL)
		ereport(NOTICE, errmsg("built segments of cube \"%s\" keep their cuboids", after->name),
				errhint("To apply the change to them, call cube_build() with force => true."));
}

void
cube_alter(const char *name, Jsonb *changes)
{
	PreventCommandIfReadOnly("cube_alter()");

	const Cube *cube = lock_named(name);
	Listing listing = {cube->id, cube->name, cube->definition, cube->fact,
					   .options = options_change(cube->options, changes)};
	Query *definition = definition_load(cube->definition, &(Dependencies){0});

	if (definition_unparsed(definition) != NULL)
		cube_require_model(cube);

	const Model *model = pin_model(cube->owner, definition, &listing.options, cube->options, NULL);

	if (!same_dimensions(cube->model, model))
		stored_lookups_check_size(model);
	if (cube->model == NULL || cube->model->format != model->format)
	{
		readers_await(cube);
		readers_exclude_at_commit(cube);
	}
	if (cube->is_automatic)
		cube_detach_from_columns(cube->definition);
	if (!same_axis(cube->model, model))
		triggers_remove(cube->id);
	if (!same_dimensions(cube->model, model))
		cells_view_drop(cube);
	directory_update(&listing);
	failure_forget(cube->id);
	wake_upkeep();
	advise_rebuilding(cube, cube_install(cube->id, INSTALL_CHANGED));
}

void
cube_drop(const Cube *cube, DropBehavior behavior)
{
	PreventCommandIfReadOnly("cube_drop()");
	cube = lock_against_builds(cube);
	cube_require_unheld(cube, "drop");
	shards_drop(cube);
	readers_await(cube);
	cube_invalidate(cube);
	directory_delete(cube->id);
	segments_forget(cube->id);
	ledger_write(cube->id, NULL);
	jobs_forget(cube->id);
	failure_forget(cube->id);
	triggers_remove(cube->id);
	marks_sweep();
	log_sweep();
	drop_stored_lookups(cube, NULL);
	data_tables_drop(cube->name, cube->definition, behavior);
}

void
cube_drop_for_migration(const Cube *cube)
{
	ereport(LOG, errmsg("cuboid autopilot: dropped cube \"%s\": a migration changed its tables",
						cube->name));
	cube_drop(cube, DROP_CASCADE);
}

void
cube_drop_named(const char *name, bool if_exists)
{
	PreventCommandIfReadOnly("cube_drop()");
	if (if_exists && cube_by_name(name) == NULL)
		ereport(NOTICE, errmsg("cube \"%s\" does not exist, skipping", name));
	else
		cube_drop(lock_named(name), DROP_RESTRICT);
}
