/*
 * waiting.c
 *	  The keys that facts looked up in vain.
 */
#include "postgres.h"

#include "catalog/pg_collation.h"
#include "common/hashfn.h"
#include "nodes/nodeFuncs.h"
#include "utils/lsyscache.h"
#include "utils/typcache.h"

#include "base/compat.h"
#include "freshness/waiting.h"

/* For each source.  A reader may have to look for every one among the marks. */
#define MAX_WAITING_KEYS 1000

struct KeyHasher
{
	int count;
	FmgrInfo functions[FLEXIBLE_ARRAY_MEMBER];
};

typedef struct KeySet
{
	KeyHasher *hasher;
	bool overflowed;
	int count;
	int64 keys[MAX_WAITING_KEYS]; /* ascending */
} KeySet;

struct WaitingKeys
{
	const Model *model;
	MemoryContext context;
	KeySet *sets[MAX_SOURCES]; /* made on first use */
};

static Oid
hash_function(Oid type)
{
	return lookup_type_cache(type, TYPECACHE_HASH_PROC)->hash_proc;
}

KeyHasher *
key_hasher_create(List *types)
{
	KeyHasher *hasher =
		palloc0(offsetof(KeyHasher, functions) + list_length(types) * sizeof(FmgrInfo));

	foreach_oid(type, types)
	{
		if (!OidIsValid(hash_function(type)))
			return NULL;
		fmgr_info(hash_function(type), &hasher->functions[hasher->count++]);
	}
	return hasher;
}

int64
key_hash(const KeyHasher *hasher, int source, const Datum *values)
{
	uint32 hash = 0;

	for (int i = 0; i < hasher->count; i++)
		hash =
			hash_combine(hash, DatumGetUInt32(FunctionCall1Coll((FmgrInfo *) &hasher->functions[i],
																C_COLLATION_OID, values[i])));
	return any_key(source) + 1 + hash;
}

bool
key_is_hashable(const OpExpr *key)
{
	Node *column = lsecond(key->args);
	RegProcedure left;
	RegProcedure right;

	while (IsA(column, RelabelType))
		column = (Node *) castNode(RelabelType, column)->arg;
	return IsA(column, Var) && get_op_hash_functions(key->opno, &left, &right) &&
		   left == hash_function(exprType(linitial(key->args))) &&
		   right == hash_function(exprType(column)) &&
		   (!OidIsValid(key->inputcollid) || get_collation_isdeterministic(key->inputcollid));
}

WaitingKeys *
waiting_create(const Model *model)
{
	WaitingKeys *waiting = palloc0(sizeof(WaitingKeys));

	waiting->model = model;
	waiting->context = CurrentMemoryContext;
	return waiting;
}

static KeySet *
key_set(WaitingKeys *waiting, int source)
{
	if (waiting->sets[source] == NULL)
	{
		MemoryContext previous = MemoryContextSwitchTo(waiting->context);
		KeySet *set = palloc0(sizeof(KeySet));
		List *types = NIL;

		foreach_node(OpExpr, key, waiting->model->sources[source].keys)
		{
			types = lappend_oid(types, exprType(linitial(key->args)));
			set->overflowed |= !key_is_hashable(key);
		}
		set->hasher = key_hasher_create(types);
		waiting->sets[source] = set;
		MemoryContextSwitchTo(previous);
	}
	return waiting->sets[source];
}

static void
add_key(KeySet *set, int64 key)
{
	int low = 0;

	for (int high = set->count; low < high;)
	{
		int middle = (low + high) / 2;

		if (set->keys[middle] == key)
			return;
		if (set->keys[middle] < key)
			low = middle + 1;
		else
			high = middle;
	}
	if (set->count == MAX_WAITING_KEYS)
	{
		set->overflowed = true;
		return;
	}
	memmove(&set->keys[low + 1], &set->keys[low], (set->count++ - low) * sizeof(int64));
	set->keys[low] = key;
}

void
waiting_add(WaitingKeys *waiting, int source, const Datum *values)
{
	Assert(source > FACT_SOURCE && source < waiting->model->source_count);

	KeySet *set = key_set(waiting, source);

	Assert(set->overflowed || set->hasher != NULL);
	if (!set->overflowed)
		add_key(set, key_hash(set->hasher, source, values));
}

void
waiting_add_segment(WaitingKeys *waiting, const Segment *segment)
{
	for (int i = 0; i < segment->waiting_count; i++)
	{
		int source = (int) (segment->waiting[i] >> KEY_SOURCE_SHIFT);
		KeySet *set = key_set(waiting, source);

		set->overflowed |= segment->waiting[i] == any_key(source);
		add_key(set, segment->waiting[i]);
	}
}

void
waiting_store(WaitingKeys *waiting, Segment *segment)
{
	int capacity = 0;

	for (int source = 0; source < MAX_SOURCES; source++)
		if (waiting->sets[source] != NULL)
			capacity += waiting->sets[source]->count + 1;
	segment->waiting = palloc(capacity * sizeof(int64));
	segment->waiting_count = 0;
	for (int source = 0; source < MAX_SOURCES; source++)
	{
		const KeySet *set = waiting->sets[source];

		if (set != NULL && set->overflowed)
			segment->waiting[segment->waiting_count++] = any_key(source);
		else if (set != NULL)
		{
			memcpy(&segment->waiting[segment->waiting_count], set->keys,
				   set->count * sizeof(int64));
			segment->waiting_count += set->count;
		}
	}
	Assert(segment->waiting_count <= capacity);
}
