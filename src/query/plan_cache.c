/*
 * plan_cache.c
 *	  The plans of the latest queries that we have composed.
 */
#include "postgres.h"

#include "lib/ilist.h"
#include "nodes/parsenodes.h"
#include "storage/lmgr.h"
#include "utils/inval.h"
#include "utils/memutils.h"
#include "utils/syscache.h"

#include "base/compat.h"
#include "query/plan_cache.h"
#include "base/invalidation.h"

#define MAX_PLANS 128

typedef struct Entry
{
	dlist_node link;
	MemoryContext context;
	List *key;
	PlannedStmt *plan;
	bool is_valid;
} Entry;

/* The most recently used first. */
static dlist_head entries = DLIST_STATIC_INIT(entries);
static uint64 invalidations;

static void
relation_changed(Datum argument, Oid relid)
{
	dlist_iter at;

	invalidations++;
	dlist_foreach(at, &entries)
	{
		Entry *entry = dlist_container(Entry, link, at.cur);

		entry->is_valid &= OidIsValid(relid) && !list_member_oid(entry->plan->relationOids, relid);
	}
}

static void
function_or_type_changed(Datum argument, int cache, uint32 hash)
{
	dlist_iter at;

	invalidations++;
	dlist_foreach(at, &entries)
	{
		Entry *entry = dlist_container(Entry, link, at.cur);

		entry->is_valid &= entry->plan->invalItems == NIL;
	}
}

/* On the way, frees the entries that are invalid or too many. */
static Entry *
find_entry(List *key)
{
	dlist_mutable_iter at;
	int count = 0;

	dlist_foreach_modify(at, &entries)
	{
		Entry *entry = dlist_container(Entry, link, at.cur);

		if (!entry->is_valid || ++count >= MAX_PLANS)
		{
			dlist_delete(&entry->link);
			MemoryContextDelete(entry->context);
		}
		else if (equal(entry->key, key))
		{
			dlist_move_head(&entries, &entry->link);
			return entry;
		}
	}
	return NULL;
}

static void
add_entry(List *key, const PlannedStmt *plan)
{
	MemoryContext context =
		AllocSetContextCreate(CurrentMemoryContext, "cuboid live plan", ALLOCSET_START_SMALL_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(context);
	Entry *entry = palloc(sizeof(Entry));

	*entry = (Entry){
		.context = context, .key = copyObject(key), .plan = copyObjectImpl(plan), .is_valid = true};
	MemoryContextSwitchTo(caller);
	MemoryContextSetParent(context, CacheMemoryContext);
	dlist_push_head(&entries, &entry->link);
}

static PlannedStmt *
make_and_keep(List *key, PlanMaker make, void *argument)
{
	static bool is_listening;

	if (!is_listening)
	{
		listen_to_relations(relation_changed);
		CacheRegisterSyscacheCallback(PROCOID, function_or_type_changed, 0);
		CacheRegisterSyscacheCallback(TYPEOID, function_or_type_changed, 0);
		is_listening = true;
	}

	uint64 before = invalidations;
	PlannedStmt *plan = make(argument);

	if (invalidations == before && !plan->transientPlan && !plan->dependsOnRole)
		add_entry(key, plan);
	return plan;
}

const PlannedStmt *
plan_cache_peek(List *key, PlanMaker make, void *argument)
{
	const Entry *entry = find_entry(key);

	return entry != NULL ? entry->plan : make_and_keep(key, make, argument);
}

PlannedStmt *
plan_cache_get(List *key, PlanMaker make, void *argument)
{
	const Entry *entry = find_entry(key);

	/* Waiting for a lock may bring the news that the plan is invalid. */
	foreach_node(RangeTblEntry, table, entry != NULL ? entry->plan->rtable : NIL)
		if (table->rtekind == RTE_RELATION && entry->is_valid)
			LockRelationOid(table->relid, AccessShareLock);
	return entry != NULL && entry->is_valid ? copyObject(entry->plan)
											: make_and_keep(key, make, argument);
}
