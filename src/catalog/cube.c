/*
 * cube.c
 *	  The cubes of this database, cached in the backend with their models.
 *
 * A cube is loaded when first asked for, and again after a change to the directory or to anything
 * that its definition leads to.
 */
#include "postgres.h"

#include "access/xact.h"
#include "catalog/pg_authid.h"
#include "lib/ilist.h"
#include "miscadmin.h"
#include "utils/acl.h"
#include "utils/datum.h"
#include "utils/inval.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/resowner.h"
#include "utils/syscache.h"
#include "storage/lmgr.h"

#include "base/compat.h"
#include "base/hash.h"
#include "base/names.h"
#include "base/owner.h"
#include "base/version.h"
#include "catalog/collations.h"
#include "catalog/cube.h"
#include "catalog/data_names.h"
#include "catalog/definition.h"
#include "catalog/directory.h"
#include "model/create.h"
#include "base/recover.h"
#include "base/polite.h"
#include "base/invalidation.h"

typedef struct Entry
{
	dlist_node link;
	Cube cube;
	Dependencies dependencies;
	uint64 directory_version;
	uint64 settings; /* the digest of those that the definition follows, when it was loaded */
	bool outdated;
} Entry;

typedef struct Hold
{
	dlist_node link;
	int64 cube_id;
	MemoryContextCallback release;
} Hold;

bool (*distribution_hook)(const Model *model);

static dlist_head entries;
static dlist_head holds;

static void
relation_changed(Datum argument, Oid relid)
{
	dlist_iter at;

	dlist_foreach(at, &entries)
	{
		Entry *entry = dlist_container(Entry, link, at.cur);

		if (!OidIsValid(relid) || list_member_oid(entry->dependencies.relations, relid) ||
			list_member_oid(entry->dependencies.row_types, relid))
			entry->outdated = true;
	}
}

static void
function_changed(Datum argument, int cache, uint32 hash)
{
	dlist_iter at;

	dlist_foreach(at, &entries)
	{
		Entry *entry = dlist_container(Entry, link, at.cur);

		if (entry->dependencies.functions != NIL || entry->cube.fault != NULL)
			entry->outdated = true;
	}
}

static bool
relation_exists(Oid relid)
{
	return SearchSysCacheExists1(RELOID, ObjectIdGetDatum(relid));
}

static Store *
store_create(const Cube *cube, int lookup)
{
	Store *store = palloc(sizeof(Store));

	*store = (Store){.id = lookup_store_id(cube->id, lookup),
					 .cube = cube,
					 .lookup = lookup,
					 .dictionary_table = dictionary_table_name(cube->name, lookup),
					 .segments = palloc0(sizeof(struct HTAB *)),
					 .index = palloc0(sizeof(struct SegmentIndex *)),
					 .loaded = palloc0(sizeof(struct Lookup *))};
	return store;
}

static Store *
with_model(Store *store, Model *model, const Dependencies *dependencies)
{
	store->model = model;
	store->timelines = palloc0(model->dimension_count * sizeof(struct Timeline *));
	store->identity = digest_number(dependencies->version, model->format) ^ model->zone_rules;
	return store;
}

List *
cube_stores(const Cube *cube)
{
	return lcons(cube->store, list_copy(cube->lookups));
}

Store *
cube_lookup_store(const Cube *cube, int source)
{
	foreach_ptr(Store, store, cube->lookups)
		if (store->lookup == source)
			return store;
	return NULL;
}

/* As the owner, since folding constants runs functions of the owner's choice. */
static void
load_model(Entry *entry)
{
	require_known_sql();

	Cube *cube = &entry->cube;
	MemoryContext caller = MemoryContextSwitchTo(cube->context);
	Query *definition = definition_load(cube->definition, &entry->dependencies);

	cube->owner = relation_owner(cube->definition);

	const Unparsed *unparsed = definition_unparsed(definition);

	if (unparsed != NULL)
		ereport(ERROR, errcode(ERRCODE_INVALID_OBJECT_DEFINITION), errmsg("%s", unparsed->reason));

	RoleSwitch previous = role_become(cube->owner);
	Model *model = model_create(definition, cube->options);

	role_restore(previous);
	dependencies_add_folded(&entry->dependencies, stored_expressions(model));
	entry->settings = settings_digest(&entry->dependencies.settings);

	cube->distributed = distribution_hook(model);
	cube->model = with_model(cube->store, model, &entry->dependencies)->model;
	for (int source = 0; source < model->source_count; source++)
		if (model->sources[source].stored != NULL)
			cube->lookups = lappend(cube->lookups, with_model(store_create(cube, source),
															  model->sources[source].stored,
															  &entry->dependencies));

	uint64 environment = entry->settings + collations_digest(model);

	foreach_ptr(Store, store, cube_stores(cube))
		store->identity += environment;
	cube->followed_settings = settings_names(&entry->dependencies.settings);
	MemoryContextSwitchTo(caller);
}

/* Returns the error, if any.  Rolling back in either case releases the locks on the sources. */
static ErrorData *
try_load_model(Entry *entry)
{
	MemoryContext caller = CurrentMemoryContext;
	ResourceOwner resources = CurrentResourceOwner;
	ErrorData *volatile error = NULL;

	BeginInternalSubTransaction(NULL);
	PG_TRY();
	{
		load_model(entry);
	}
	PG_CATCH();
	{
		MemoryContextSwitchTo(caller);
		error = CopyErrorData();
		FlushErrorState();
	}
	PG_END_TRY();
	RollbackAndReleaseCurrentSubTransaction();
	MemoryContextSwitchTo(caller);
	CurrentResourceOwner = resources;
	return error;
}

static Entry *
entry_create(const Listing *listing)
{
	MemoryContext context =
		AllocSetContextCreate(CurrentMemoryContext, "cuboid cube", ALLOCSET_START_SMALL_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(context);
	Entry *entry = palloc0(sizeof(Entry));

	entry->directory_version = directory_version();
	entry->cube = (Cube){.id = listing->id,
						 .name = pstrdup(listing->name),
						 .definition = listing->definition,
						 .fact = listing->fact,
						 .options = DatumGetJsonbPCopy(JsonbPGetDatum(listing->options)),
						 .is_automatic = listing->is_automatic,
						 .is_adopted = listing->is_adopted,
						 .fault = "its definition could not be loaded",
						 .context = context};
	entry->cube.store = store_create(&entry->cube, FACT_SOURCE);
	MemoryContextSetIdentifier(context, entry->cube.name);
	MemoryContextSwitchTo(caller);

	if (entries.head.next == NULL)
	{
		listen_to_relations(relation_changed);
		CacheRegisterSyscacheCallback(PROCOID, function_changed, 0);
	}
	MemoryContextSetParent(context, TopMemoryContext);
	dlist_push_head(&entries, &entry->link);
	return entry;
}

/* False if it would have to wait for a lock, and may not. */
static bool
load(const Listing *listing, bool may_wait)
{
	Entry *entry = entry_create(listing);
	Cube *cube = &entry->cube;
	ErrorData *volatile error = NULL;

	entry->dependencies.no_wait = !may_wait;
	PG_TRY();
	{
		/* No subtransaction can start during a parallel query. */
		if (IsInParallelMode())
			load_model(entry);
		else
			error = try_load_model(entry);
	}
	PG_CATCH();
	{
		entry->outdated = true;
		PG_RE_THROW();
	}
	PG_END_TRY();

	if (error != NULL && error_is_transient(error->sqlerrcode))
	{
		entry->outdated = true;
		if (may_wait || error->sqlerrcode != ERRCODE_LOCK_NOT_AVAILABLE)
			ReThrowError(error);
		return false;
	}
	cube->fault = error ? MemoryContextStrdup(cube->context, owner_error_message(error)) : NULL;
	if (error != NULL && relation_exists(cube->definition))
		cube->owner = relation_owner(cube->definition);
	return true;
}

bool
cube_is_outdated(const Cube *cube)
{
	const Entry *entry = (const Entry *) ((const char *) cube - offsetof(Entry, cube));

	/* The model's constants were folded under the settings of that time. */
	return entry->outdated || entry->directory_version != directory_version() ||
		   (cube->model != NULL &&
			entry->settings != settings_digest(&entry->dependencies.settings));
}

/* On the way, hands outdated entries to the transaction, which may still be using them. */
static Cube *
find_loaded(int64 id)
{
	dlist_mutable_iter at;

	dlist_foreach_modify(at, &entries)
	{
		Entry *entry = dlist_container(Entry, link, at.cur);

		if (cube_is_outdated(&entry->cube))
		{
			dlist_delete(&entry->link);
			MemoryContextSetParent(entry->cube.context, TopTransactionContext);
		}
		else if (entry->cube.id == id)
			return &entry->cube;
	}
	return NULL;
}

static Cube *
find_or_load(int64 id, bool may_wait)
{
	Cube *cube;

	/* What was changed while we waited for a lock makes a cube outdated as soon as it is loaded. */
	while ((cube = find_loaded(id)) == NULL)
	{
		const Listing *listing = directory_find(id);

		if (listing == NULL || !load(listing, may_wait))
			return NULL;
	}
	return cube;
}

Cube *
cube_by_id(int64 id)
{
	return find_or_load(id, true);
}

Cube *
cube_without_waiting(int64 id)
{
	return IsInParallelMode() ? find_loaded(id) : find_or_load(id, false);
}

Store *
store_by_id(int64 id)
{
	const Cube *cube = cube_by_id(store_cube_id(id));

	if (cube == NULL)
		return NULL;
	return id == cube->id ? cube->store : cube_lookup_store(cube, (int) (id >> LOOKUP_SHIFT));
}

bool
relation_has_cubes(Oid fact)
{
	foreach_ptr(Listing, listing, directory_read())
		if (listing->fact == fact)
			return true;
	return false;
}

/* A query must not wait for a lookup that it does not read, but only for a cube's commit. */
static Cube *
cube_for_query(const Listing *listing)
{
	Cube *cube = cube_without_waiting(listing->id);
	Oid relid = cube == NULL ? readers_relid(listing->name) : InvalidOid;

	if (!OidIsValid(relid) || !lock_unless_replayed(relid))
		return cube;
	UnlockRelationOid(relid, AccessShareLock);
	return cube_without_waiting(listing->id);
}

List *
cubes_of_fact(Oid fact)
{
	List *cubes = NIL;

	foreach_ptr(Listing, listing, directory_read())
	{
		if (listing->fact != fact)
			continue;

		Cube *cube = cube_for_query(listing);

		/* A view that the model sees through may have been pointed at another table. */
		if (cube != NULL &&
			(cube->model == NULL || cube->model->sources[FACT_SOURCE].relid == fact))
			cubes = lappend(cubes, cube);
	}
	return cubes;
}

static bool
has_columns_of(Oid relid, const Source *source)
{
	for (int column = -1; (column = bms_next_member(source->columns, column)) >= 0;)
	{
		const char *name = get_attname(source->relid, (AttrNumber) column, true);

		if (name == NULL || get_attnum(relid, name) == InvalidAttrNumber)
			return false;
	}
	return source->columns != NULL;
}

List *
cubes_of_like_tables(Oid relid)
{
	List *cubes = NIL;

	foreach_ptr(Listing, listing, get_rel_relkind(relid) != RELKIND_VIEW ? directory_read() : NIL)
	{
		Cube *cube = cube_without_waiting(listing->id);

		if (cube != NULL && cube->model != NULL &&
			has_columns_of(relid, &cube->model->sources[FACT_SOURCE]))
			cubes = lappend(cubes, cube);
	}
	return cubes;
}

List *
cubes_all(void)
{
	List *cubes = NIL;

	foreach_ptr(Listing, listing, directory_read())
	{
		Cube *cube = cube_by_id(listing->id);

		if (cube != NULL)
			cubes = lappend(cubes, cube);
	}
	return cubes;
}

static const char **
names_of(List *listings)
{
	const char **names = palloc(list_length(listings) * sizeof(char *));

	for (int i = 0; i < list_length(listings); i++)
		names[i] = ((Listing *) list_nth(listings, i))->name;
	return names;
}

Cube *
cube_by_name(const char *name)
{
	List *listings = directory_read();
	int found = name_find(name, names_of(listings), list_length(listings));

	return found >= 0 ? cube_by_id(((Listing *) list_nth(listings, found))->id) : NULL;
}

Cube *
cube_orphaned(void)
{
	foreach_ptr(Listing, listing, directory_read())
		if (!relation_exists(listing->definition))
			return cube_by_id(listing->id);
	return NULL;
}

Cube *
cube_require(const char *name)
{
	Cube *cube;

	while ((cube = cube_by_name(name)) == NULL)
	{
		List *listings = directory_read();

		name_require(name, names_of(listings), list_length(listings), "cube",
					 ERRCODE_UNDEFINED_OBJECT);
	}
	return cube;
}

Cube *
cube_require_owned(const char *name)
{
	Cube *cube = cube_require(name);

	if (!has_privs_of_role(GetUserId(), cube->owner))
		ereport(ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
				errmsg("must be owner of cube \"%s\"", cube->name));
	return cube;
}

bool
cube_may_inspect(const Cube *cube)
{
	return has_privs_of_role(GetUserId(), cube->owner) ||
		   has_privs_of_role(GetUserId(), ROLE_PG_READ_ALL_STATS);
}

const Model *
cube_require_model(const Cube *cube)
{
	if (cube->model != NULL)
		return cube->model;
	require_known_sql();
	ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
			errmsg("cube \"%s\" is broken: %s", cube->name, cube->fault),
			errhint("Undo the change to its sources, correct its options with cube_alter(), or "
					"its definition with cube_replace()."));
}

static void
release_hold(void *hold)
{
	dlist_delete(&((Hold *) hold)->link);
}

void
cube_hold(const Cube *cube)
{
	Hold *hold = palloc(sizeof(Hold));

	*hold = (Hold){.cube_id = cube->id, .release = {.func = release_hold, .arg = hold}};
	dlist_push_head(&holds, &hold->link);
	MemoryContextRegisterResetCallback(CurrentMemoryContext, &hold->release);
}

void
cube_require_unheld(const Cube *cube, const char *action)
{
	dlist_iter at;

	dlist_foreach(at, &holds)
	{
		if (dlist_container(Hold, link, at.cur)->cube_id == cube->id)
			ereport(ERROR, errcode(ERRCODE_OBJECT_IN_USE),
					errmsg("cannot %s cube \"%s\" because it is being used by active queries in "
						   "this session",
						   action, cube->name),
					errhint("Close the cursors that read from it first."));
	}
}

void
cube_invalidate(const Cube *cube)
{
	Oid fact = cube->model ? cube->model->sources[FACT_SOURCE].relid : cube->fact;
	Listing listing = cube_listing(cube);

	listing.fact = fact;
	if (fact != cube->fact)
		directory_update(&listing);
	if (relation_exists(cube->definition))
		CacheInvalidateRelcacheByRelid(cube->definition);
	if (relation_exists(fact))
		CacheInvalidateRelcacheByRelid(fact);
}

void
cube_invalidate_segments(const Cube *cube)
{
	if (cube->model != NULL && cube->model->sources[FACT_SOURCE].relid == cube->fact)
		CacheInvalidateRelcacheByRelid(cube->definition);
	else
		cube_invalidate(cube);
}
