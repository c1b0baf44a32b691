/*
 * replace.c
 *	  Building a cube beside the one that has its name, and swapping the two.
 *
 * The new cube has a name of its own until it is built, and no lock is held on the old one, so that
 * is kept current meanwhile.  Other connections see none of this before the commit.
 */
#include "postgres.h"

#include "access/xact.h"
#include "mb/pg_wchar.h"
#include "miscadmin.h"
#include "tcop/utility.h"
#include "utils/ruleutils.h"
#include "utils/snapmgr.h"

#include "base/compat.h"
#include "base/version.h"
#include "base/wake.h"
#include "catalog/data_tables.h"
#include "catalog/definition.h"
#include "catalog/disposal.h"
#include "freshness/freshness.h"
#include "lifecycle/commands.h"
#include "lifecycle/describe.h"
#include "lifecycle/replace.h"
#include "maintenance/maintain.h"
#include "materialize/demands.h"
#include "selection/demand.h"
#include "workload/workload.h"

#define NEW_SUFFIX " (new)"

static char *
name_beside(const char *name)
{
	int length = pg_mbcliplen(name, (int) strlen(name), MAX_CUBE_NAME - (int) strlen(NEW_SUFFIX));

	return psprintf("%.*s" NEW_SUFFIX, length, name);
}

/* Two texts that mean the same come out alike once the server has written and read them. */
static char *
normal_form(const char *sql)
{
	return pg_get_querydef(definition_parse(sql), false);
}

bool
cube_has_definition(const Cube *cube, const Query *definition)
{
	return cube->model != NULL &&
		   strcmp(normal_form(describe_definition(cube->definition)),
				  normal_form(pg_get_querydef(copyObjectImpl(definition), false))) == 0;
}

/* A person who replaces an automatic cube takes it over, whatever the definition. */
static bool
is_made_from(const Cube *cube, const Blueprint *blueprint)
{
	return !cube->is_automatic &&
		   compareJsonbContainers(&cube->options->root, &blueprint->options->root) == 0 &&
		   cube_has_definition(cube, blueprint->definition);
}

/* False if it is unbuilt, or as good as that after a change of type, a restore or a TRUNCATE. */
static bool
has_unaltered_segment(const Cube *cube)
{
	Snapshot snapshot = GetActiveSnapshot();
	List *segments = segments_read(cube->store, snapshot);

	if (segments == NIL)
		return false;

	const Staleness *staleness =
		segments_written(cube->store, ledger_read(cube->id, snapshot), segments, snapshot);

	for (int i = 0; i < list_length(segments); i++)
		if (staleness[i].altered == 0)
			return true;
	return false;
}

static void
inherit_demands(const Cube *old, const Cube *new)
{
	Demand *demands = palloc(MAX_OBSERVED_DEMANDS * sizeof(Demand));
	int count = demands_read(old->store, NULL, demands);

	for (int i = 0; i < count; i++)
		demands[i].cuboid = cuboid_in_successor(demands[i].cuboid, old->model, new->model);
	demands_store(new->store, demands, demands_merge(demands, count));
}

static void
rename_cube(const Cube *cube, const char *name)
{
	Listing listing = cube_listing(cube);

	listing.name = pstrdup(name);
	data_tables_rename(cube->name, name);
	directory_update(&listing);
}

/* What was written during the build is folded in last, so the new cube starts as fast as it can. */
static void
swap(const Cube *old, const Cube *new)
{
	readers_await(old);
	old = lock_against_builds(old);
	(void) maintenance_run(new, (BuildRequest){.range = EMPTY_RANGE, .folds = true});
	if (old->model != NULL)
		workload_inherit(old, new);
	cube_drop(old, DROP_RESTRICT);
	rename_cube(new, old->name);
}

static int64
build_beside(const char *name, const Blueprint *blueprint, const Cube *old)
{
	if (old != NULL)
	{
		cube_require_unheld(old, "replace");
		relations_require_unused(old->name, data_relids(old->name, old->definition));
	}

	const Cube *new = cube_lock_for_jobs(
		cube_make(old != NULL ? name_beside(old->name) : name, blueprint, INSTALL_FOR_BUILD));

	if (old != NULL && old->model != NULL)
		inherit_demands(old, new);

	int64 job = maintenance_run(new, (BuildRequest){.range = WHOLE_RANGE});

	if (old != NULL)
		swap(old, new);
	wake_upkeep();
	return job;
}

/* The nodes of a cluster commit by themselves, so their cubes cannot be swapped at once. */
static int64
replace_on_shards(const char *name, const Blueprint *blueprint, const Cube *old)
{
	if (old != NULL)
		cube_drop(old, DROP_RESTRICT);
	return command_build(cube_make(name, blueprint, INSTALL_NEW)->name, (Bounds){0}, false);
}

int64
cube_replace(const char *name, const char *query, Jsonb *options)
{
	PreventCommandIfReadOnly("cube_replace()");
	PreventCommandIfParallelMode("cube_replace()");
	require_current_sql("cube_replace()");
	cube_check_name(name);
	require_job_isolation(name);
	directory_lock_name(name_beside(name));

	const Cube *old = cube_by_name(name) != NULL ? cube_require_owned(name) : NULL;
	Blueprint blueprint = old != NULL ? blueprint_check(query, options, old->owner, old->options)
									  : blueprint_check(query, options, GetUserId(), NULL);

	if (old != NULL && is_made_from(old, &blueprint))
		return old->distributed || !has_unaltered_segment(old)
				   ? command_build(name, (Bounds){0}, false)
				   : 0;
	if (blueprint.is_distributed || (old != NULL && old->distributed))
		return replace_on_shards(old != NULL ? old->name : name, &blueprint, old);
	return build_beside(name, &blueprint, old);
}
