/*
 * source_state.c
 *	  Fingerprints of sources, cached until the relation cache hears of a change.
 *
 * A leaf's digest never returns to an earlier value: new storage has a new number, and a trigger
 * that was dropped, replaced or disabled for a while has a new row in pg_trigger.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/relation.h"
#include "access/xlog.h"
#include "catalog/partition.h"
#include "catalog/pg_inherits.h"
#include "catalog/pg_trigger.h"
#include "commands/trigger.h"
#include "storage/lmgr.h"
#include "utils/inval.h"
#include "utils/memutils.h"

#include "base/compat.h"
#include "base/hash.h"
#include "freshness/partition_range.h"
#include "freshness/source_state.h"
#include "freshness/watch.h"

typedef struct CachedState
{
	struct CachedState *next;
	int64 cube_id;
	int source;
	uint64 identity;
	bool complete;
	bool invalidated;
	MemoryContext context;
	List *relids; /* whose invalidation concerns it */
	SourceState state;
} CachedState;

static CachedState *cached_states;

static void
invalidate_states(Datum argument, Oid relid)
{
	for (CachedState *cached = cached_states; cached != NULL; cached = cached->next)
		if (!cached->invalidated)
			cached->invalidated = !OidIsValid(relid) || relid == TriggerRelationId ||
								  list_member_oid(cached->relids, relid);
}

/* Among them are those of dropped cubes. */
static void
free_invalidated_states(void)
{
	for (CachedState **link = &cached_states; *link != NULL;)
	{
		CachedState *cached = *link;

		if (!cached->invalidated)
		{
			link = &cached->next;
			continue;
		}
		*link = cached->next;
		MemoryContextDelete(cached->context);
		pfree(cached);
	}
}

static CachedState *
cached_state(int64 cube_id, int source)
{
	static bool registered;

	for (CachedState *cached = cached_states; cached != NULL; cached = cached->next)
		if (cached->cube_id == cube_id && cached->source == source)
			return cached;
	if (!registered)
		CacheRegisterRelcacheCallback(invalidate_states, 0);
	registered = true;
	free_invalidated_states();

	CachedState *cached = MemoryContextAlloc(CacheMemoryContext, sizeof(CachedState));

	*cached = (CachedState){
		.next = cached_states,
		.cube_id = cube_id,
		.source = source,
		.context = AllocSetContextCreate(CacheMemoryContext, "cuboid source", 0, 1024, 8192)};
	cached_states = cached;
	return cached;
}

static uint64
digest_trigger(HeapTuple row)
{
	uint64 digest = digest_number(0, ((Form_pg_trigger) GETSTRUCT(row))->oid);

	/* Freezing keeps the raw xmin.  The row's place tells apart changes in one transaction. */
	digest = digest_number(digest, HeapTupleHeaderGetRawXmin(row->t_data));
	digest = digest_number(digest, ItemPointerGetBlockNumber(&row->t_self));
	return digest_number(digest, ItemPointerGetOffsetNumber(&row->t_self));
}

static void
inspect_triggers(Leaf *leaf, const Watch *watch)
{
	int missing = watch_row_events(watch);

	foreach_ptr(WatchTrigger, trigger, watch_triggers(watch->label.cube_id, leaf->relid))
	{
		Form_pg_trigger form = (Form_pg_trigger) GETSTRUCT(trigger->row);

		if (trigger->label.source != watch->label.source)
			continue;
		if (form->tgenabled != TRIGGER_FIRES_ALWAYS || leaf->trigger_count == MAX_LEAF_TRIGGERS)
		{
			leaf->coverage = LEAF_UNWATCHED;
			return;
		}
		if (trigger->label.signature == watch->label.signature)
			missing &= ~form->tgtype;
		leaf->digest += digest_trigger(trigger->row);
		leaf->triggers[leaf->trigger_count++] = trigger->row->t_self;
	}
	if (missing != 0)
		leaf->coverage = LEAF_UNWATCHED;
}

static void
add_leaf(CachedState *cached, const Watch *watch, Relation table, Range range, bool detaching)
{
	Leaf leaf = {.relid = RelationGetRelid(table), .range = range};

	leaf.digest =
		digest_number(digest_number(watch->key_index, leaf.relid), relation_storage(table));
	if (table->rd_rel->relkind != RELKIND_RELATION || !RelationIsPermanent(table) ||
		find_inheritance_children(leaf.relid, NoLock) != NIL)
		leaf.coverage = LEAF_OPAQUE;
	else if (detaching)
		leaf.coverage = LEAF_UNWATCHED;
	else
		inspect_triggers(&leaf, watch);

	MemoryContext previous = MemoryContextSwitchTo(cached->context);

	cached->state.leaves =
		lappend(cached->state.leaves, memcpy(palloc(sizeof(Leaf)), &leaf, sizeof(Leaf)));
	MemoryContextSwitchTo(previous);
}

static void
listen_to(CachedState *cached, Oid relid)
{
	MemoryContext previous = MemoryContextSwitchTo(cached->context);

	cached->relids = lappend_oid(cached->relids, relid);
	MemoryContextSwitchTo(previous);
}

static void
add_leaves(CachedState *cached, const Watch *watch, Relation table, Range range, bool detaching)
{
	if (table->rd_rel->relkind != RELKIND_PARTITIONED_TABLE)
	{
		add_leaf(cached, watch, table, range, detaching);
		return;
	}

	List *partitions = find_inheritance_children_extended(RelationGetRelid(table), false,
														  AccessShareLock, NULL, NULL);

	foreach_oid(relid, partitions)
	{
		Relation partition = relation_open(relid, NoLock);

		listen_to(cached, relid);
		if (partition->rd_rel->relispartition)
			add_leaves(
				cached, watch, partition,
				partition_range(watch->axis, linitial_oid(cached->relids), table, relid, range),
				detaching || PartitionHasPendingDetach(relid));
		else
			cached->invalidated = true;
		relation_close(partition, NoLock);
	}
}

static void
load_state(CachedState *cached, const Store *store)
{
	Oid relid = store->model->sources[cached->source].relid;
	MemoryContext scratch =
		AllocSetContextCreate(CurrentMemoryContext, "cuboid source scan", 0, 8192, 65536);
	MemoryContext previous = MemoryContextSwitchTo(scratch);

	cached->complete = cached->invalidated = false;
	cached->relids = NIL;
	cached->identity = store->identity;
	cached->state = (SourceState){.seed = digest_number(store->identity, GetSystemIdentifier())};
	MemoryContextReset(cached->context);
	listen_to(cached, relid);
	if (!store->model->sources[cached->source].opaque)
	{
		Relation table = relation_open(relid, NoLock);
		Watch watch = watch_plan(store, cached->source, table);

		add_leaves(cached, &watch, table, WHOLE_RANGE, false);
		relation_close(table, NoLock);
	}
	cached->complete = true;
	MemoryContextSwitchTo(previous);
	MemoryContextDelete(scratch);
}

const SourceState *
source_state(const Store *store, int source, Range range)
{
	CachedState *cached = cached_state(store->id, source);

	LockRelationOid(store->model->sources[source].relid, AccessShareLock);
	foreach_ptr(Leaf, leaf, cached->state.leaves)
		if (!cached->invalidated && leaf_overlaps(leaf, range))
			LockRelationOid(leaf->relid, AccessShareLock);

	/* A lock that was already held has not looked for news. */
	AcceptInvalidationMessages();
	while (!cached->complete || cached->invalidated || cached->identity != store->identity)
		load_state(cached, store);
	return &cached->state;
}

uint64
source_fingerprint(const SourceState *state, Range range)
{
	uint64 sum = state->seed;

	foreach_ptr(Leaf, leaf, state->leaves)
	{
		if (!leaf_overlaps(leaf, range))
			continue;
		if (leaf->coverage == LEAF_UNWATCHED)
			return NO_FINGERPRINT;
		sum += leaf->coverage == LEAF_OPAQUE ? digest_number(0, leaf->relid) : leaf->digest;
	}
	return sum;
}

bool
source_is_opaque(const SourceState *state, Range range)
{
	foreach_ptr(Leaf, leaf, state->leaves)
		if (leaf->coverage == LEAF_OPAQUE && leaf_overlaps(leaf, range))
			return true;
	return false;
}
