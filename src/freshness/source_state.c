/*
 * source_state.c
 *	  The leaves of sources, cached until the relation cache hears of a change.
 *
 * They are listed without locks, so that a query waits only for the partitions that it reads.  News
 * of a partitioned table has them listed again; news of a leaf has only that one inspected again.
 */
#include "postgres.h"

#include "access/relation.h"
#include "access/xlog.h"
#include "catalog/pg_trigger.h"
#include "miscadmin.h"
#include "storage/lmgr.h"
#include "utils/inval.h"
#include "utils/memutils.h"
#include "utils/lsyscache.h"

#include "base/compat.h"
#include "base/hash.h"
#include "freshness/partitions.h"
#include "freshness/source_state.h"
#include "base/invalidation.h"

typedef struct CachedState
{
	struct CachedState *next;
	int64 store_id;
	int source;
	uint64 identity;
	bool complete;
	bool invalidated;
	MemoryContext context;
	List *parents; /* the source, and the partitioned tables below it */
	Watch watch;
	SourceState state;
} CachedState;

static CachedState *cached_states;

static void
invalidate_state(CachedState *cached, Oid relid)
{
	cached->invalidated =
		!OidIsValid(relid) || relid == TriggerRelationId || list_member_oid(cached->parents, relid);
	for (int i = 0; i < cached->state.leaf_count; i++)
		if (cached->state.leaves[i].relid == relid)
			cached->state.leaves[i].is_outdated = true;
}

static void
invalidate_states(Datum argument, Oid relid)
{
	for (CachedState *cached = cached_states; cached != NULL; cached = cached->next)
		if (!cached->invalidated)
			invalidate_state(cached, relid);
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
cached_state(int64 store_id, int source)
{
	for (CachedState *cached = cached_states; cached != NULL; cached = cached->next)
		if (cached->store_id == store_id && cached->source == source)
			return cached;
	listen_to_relations(invalidate_states);
	free_invalidated_states();

	CachedState *cached = MemoryContextAlloc(CacheMemoryContext, sizeof(CachedState));

	*cached = (CachedState){
		.next = cached_states,
		.store_id = store_id,
		.source = source,
		.context = AllocSetContextCreate(CacheMemoryContext, "cuboid source", 0, 1024, 8192)};
	cached_states = cached;
	return cached;
}

static void
listen_to(CachedState *cached, Oid parent)
{
	MemoryContext previous = MemoryContextSwitchTo(cached->context);

	cached->parents = lappend_oid(cached->parents, parent);
	MemoryContextSwitchTo(previous);
}

/* Appends the leaves at or below a table, which is described as if it were one. */
static List *
add_leaves(List *leaves, CachedState *cached, const Leaf *table, bool is_partitioned)
{
	Oid root = linitial_oid(cached->parents);

	if (!is_partitioned)
		return lappend(leaves, memcpy(palloc(sizeof(Leaf)), table, sizeof(Leaf)));

	List *parents =
		table->relid == root ? NIL : lappend_oid(list_copy(table->parents), table->relid);

	check_stack_depth();
	if (table->relid != root)
		listen_to(cached, table->relid);
	foreach_ptr(Partition, partition,
				partitions_of(table->relid, cached->watch.axis, root, &cached->invalidated))
		leaves = add_leaves(leaves, cached,
							&(Leaf){.relid = partition->relid,
									.parents = parents,
									.range = range_common(table->range, partition->range),
									.is_detaching = table->is_detaching || partition->is_detaching},
							partition->is_partitioned);
	return leaves;
}

static bool
is_unbounded(const Leaf *leaf)
{
	return range_holds(leaf->range, WHOLE_RANGE);
}

static int
by_start(const ListCell *a, const ListCell *b)
{
	const Leaf *first = lfirst(a);
	const Leaf *second = lfirst(b);

	if (is_unbounded(first) != is_unbounded(second))
		return is_unbounded(first) ? -1 : 1;
	if (first->range.start != second->range.start)
		return first->range.start < second->range.start ? -1 : 1;
	return (first->relid > second->relid) - (first->relid < second->relid);
}

static SourceState
state_of_leaves(List *leaves, uint64 seed)
{
	SourceState state = {.seed = seed,
						 .leaves = palloc(list_length(leaves) * sizeof(Leaf)),
						 .reach = palloc(list_length(leaves) * sizeof(int64))};
	int64 reach = NULL_POSITION;

	list_sort(leaves, by_start);
	foreach_ptr(Leaf, leaf, leaves)
	{
		Assert(leaf->status == LEAF_UNINSPECTED);
		if (is_unbounded(leaf))
			state.unbounded_count++;
		else
			reach = Max(reach, leaf->range.end);
		leaf->parents = list_copy(leaf->parents);
		state.reach[state.leaf_count] = reach;
		state.leaves[state.leaf_count++] = *leaf;
	}
	return state;
}

static void
list_leaves(CachedState *cached, const Store *store)
{
	Oid relid = store->model->sources[cached->source].relid;
	MemoryContext scratch =
		AllocSetContextCreate(CurrentMemoryContext, "cuboid source scan", 0, 8192, 65536);
	MemoryContext previous = MemoryContextSwitchTo(scratch);
	List *leaves = NIL;

	cached->complete = cached->invalidated = false;
	cached->parents = NIL;
	cached->identity = store->identity;
	cached->state = (SourceState){0};
	MemoryContextReset(cached->context);
	listen_to(cached, relid);
	if (!store->model->sources[cached->source].opaque)
	{
		Relation table = relation_open(relid, NoLock);

		MemoryContextSwitchTo(cached->context);
		cached->watch = watch_plan(store, cached->source, table);
		MemoryContextSwitchTo(scratch);
		leaves = add_leaves(NIL, cached, &(Leaf){.relid = relid, .range = WHOLE_RANGE},
							table->rd_rel->relkind == RELKIND_PARTITIONED_TABLE);
		relation_close(table, NoLock);
	}
	MemoryContextSwitchTo(cached->context);
	cached->state = state_of_leaves(leaves, digest_number(store->identity, GetSystemIdentifier()));
	cached->watch.axis = NULL; /* it is the model's, which may go first */
	cached->complete = true;
	MemoryContextSwitchTo(previous);
	MemoryContextDelete(scratch);
}

/* From the top down, as the server's own commands lock them. */
static void
lock_leaves(CachedState *cached, Range range)
{
	foreach_leaf(leaf, &cached->state, range)
	{
		foreach_oid(parent, leaf->parents)
			LockRelationOid(parent, AccessShareLock);
		if (cached->invalidated)
			return;
		LockRelationOid(leaf->relid, AccessShareLock);
	}
}

static void
inspect_leaves(CachedState *cached, Range range)
{
	foreach_leaf(each, &cached->state, range)
	{
		Leaf *leaf = unconstify(Leaf *, each);

		/* News may come in while the catalogs are read. */
		while (leaf->status == LEAF_UNINSPECTED || leaf->is_outdated)
		{
			CHECK_FOR_INTERRUPTS();
			leaf->status = LEAF_UNINSPECTED;
			leaf->is_outdated = false;
			leaf_inspect(leaf, &cached->watch);
		}
	}
}

const SourceState *
source_state(const Store *store, int source, Range locked, Range inspected)
{
	Assert(source < store->model->source_count && range_holds(inspected, locked));
	LockRelationOid(store->model->sources[source].relid, AccessShareLock);

	CachedState *cached = cached_state(store->id, source);

	do
	{
		CHECK_FOR_INTERRUPTS();
		if (!cached->complete || cached->invalidated || cached->identity != store->identity)
			list_leaves(cached, store);
		lock_leaves(cached, locked);

		/* A lock that was already held has not looked for news. */
		AcceptInvalidationMessages();
		if (!cached->invalidated)
			inspect_leaves(cached, inspected);
	} while (cached->invalidated);
	return &cached->state;
}

static const Leaf *
find_attached_leaf(const Store *store, int source, Oid relid)
{
	Range nothing = {NULL_POSITION, NULL_POSITION};
	const SourceState *state = source_state(store, source, nothing, nothing);

	for (int i = 0; i < state->leaf_count; i++)
		if (state->leaves[i].relid == relid && !state->leaves[i].is_detaching)
			return &state->leaves[i];
	return NULL;
}

bool
source_keeps_leaf(const Store *store, int source, Oid relid)
{
	const Leaf *leaf = find_attached_leaf(store, source, relid);

	if (leaf == NULL || leaf->parents == NIL)
		return leaf != NULL;
	foreach_oid(parent, leaf->parents)
		LockRelationOid(parent, AccessShareLock);
	return find_attached_leaf(store, source, relid) != NULL;
}

List *
source_partitions(const Store *store, int source, Range range)
{
	Range nothing = {NULL_POSITION, NULL_POSITION};
	List *relids = NIL;

	if (get_rel_relkind(store->model->sources[source].relid) != RELKIND_PARTITIONED_TABLE)
		return NIL;

	const SourceState *state = source_state(store, source, nothing, nothing);

	foreach_leaf(leaf, state, range)
		relids = lappend_oid(relids, leaf->relid);
	return relids;
}

SourceState
source_state_copy(const SourceState *state)
{
	SourceState copy = *state;
	Size count = state->leaf_count;

	copy.leaves = memcpy(palloc(count * sizeof(Leaf)), state->leaves, count * sizeof(Leaf));
	copy.reach = memcpy(palloc(count * sizeof(int64)), state->reach, count * sizeof(int64));
	for (Size i = 0; i < count; i++)
		copy.leaves[i].parents = list_copy(state->leaves[i].parents);
	return copy;
}

/* The first of the bounded leaves that ends after the position. */
static int
first_reaching(const SourceState *state, int64 position)
{
	int low = state->unbounded_count;
	int high = state->leaf_count;

	while (low < high)
	{
		int middle = low + (high - low) / 2;

		if (state->reach[middle] > position)
			high = middle;
		else
			low = middle + 1;
	}
	return low;
}

const Leaf *
source_next_leaf(const SourceState *state, Range range, const Leaf *previous)
{
	int next = previous != NULL ? (int) (previous - state->leaves) + 1 : 0;

	if (next == state->unbounded_count)
		next = first_reaching(state, range.start);
	for (; next < state->leaf_count && state->leaves[next].range.start < range.end; next++)
		if (range.start < state->leaves[next].range.end)
			return &state->leaves[next];
	return NULL;
}

uint64
source_fingerprint(const SourceState *state, Range range)
{
	uint64 sum = state->seed;

	foreach_leaf(leaf, state, range)
	{
		Assert(leaf->status != LEAF_UNINSPECTED);
		if (leaf->status == LEAF_UNWATCHED)
			return NO_FINGERPRINT;
		sum += leaf->status == LEAF_OPAQUE ? digest_number(0, leaf->relid) : leaf->digest;
	}
	return sum;
}

bool
source_is_opaque(const SourceState *state, Range range)
{
	foreach_leaf(leaf, state, range)
		if (leaf->status == LEAF_OPAQUE)
			return true;
	return false;
}
