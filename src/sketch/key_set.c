/*
 * key_set.c
 *	  A hash table of SQL values, under the equality of their type.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "nodes/makefuncs.h"
#include "utils/builtins.h"

#include "sketch/key_set.h"
#include "sketch/value_hash.h"

KeyType
key_type(Oid type, Oid collation)
{
	KeyType key = {.codec = codec_for((Expr *) makeNullConst(type, -1, collation)),
				   .row_typmod = -1};

	key.cache = lookup_type_cache(key.codec.type, TYPECACHE_CMP_PROC_FINFO);
	if (!OidIsValid(key.cache->cmp_proc))
		ereport(ERROR, errcode(ERRCODE_UNDEFINED_FUNCTION),
				errmsg("cannot compare values of type %s", format_type_be(type)),
				errhint("Cast them to another type, such as text."));
	return key;
}

int
key_compare(const KeyType *type, Datum a, Datum b)
{
	return DatumGetInt32(
		FunctionCall2Coll(&type->cache->cmp_proc_finfo, type->codec.collation, a, b));
}

void
put_key(StringInfo to, const KeyType *type, Datum key)
{
	uint64 scratch;

	put_string(to, codec_encode(&type->codec, key, &scratch));
}

Datum
take_key(Bytes *rest, const KeyType *type)
{
	Bytes bytes = take_string(rest);
	Datum key = codec_decode(&type->codec, bytes);

	if (type->row_typmod >= 0)
	{
		sketch_require(VARHDRSZ + bytes.length >= SizeofHeapTupleHeader);
		HeapTupleHeaderSetTypMod((HeapTupleHeader) DatumGetPointer(key), type->row_typmod);
	}
	return key;
}

void
put_key_type(StringInfo to, const KeyType *type)
{
	put_varint(to, type->codec.type);
	put_varint(to, type->codec.collation);
}

/* "known", unless it is NULL, is the type that was written, and spares looking it up. */
KeyType
take_key_type(Bytes *rest, const KeyType *known)
{
	Oid type = take_varint(rest);
	Oid collation = take_varint(rest);

	if (known == NULL)
		return key_type(type, collation);
	sketch_require(type == known->codec.type);
	return *known;
}

typedef struct KeyEntry
{
	Datum key;
	uint32 hash;
	int number;
	char status;
} KeyEntry;

static uint32
hash_key(const KeyType *type, Datum key)
{
	return (uint32) value_hash(key, type->codec.type, type->codec.collation);
}

#define SH_PREFIX key_index
#define SH_ELEMENT_TYPE KeyEntry
#define SH_KEY_TYPE Datum
#define SH_KEY key
#define SH_HASH_KEY(table, key) hash_key((table)->private_data, key)
#define SH_EQUAL(table, a, b) ((a) == (b) || key_compare((table)->private_data, a, b) == 0)
#define SH_STORE_HASH
#define SH_GET_HASH(table, entry) ((entry)->hash)
#define SH_SCOPE static inline pg_attribute_unused()
#define SH_DECLARE
#define SH_DEFINE
#include "lib/simplehash.h"

KeySet *
key_set_create(const KeyType *type)
{
	KeySet *set = palloc(sizeof(KeySet));

	*set = (KeySet){.type = *type, .room = 2};
	set->keys = palloc(set->room * sizeof(Datum));
	set->index = key_index_create(CurrentMemoryContext, set->room, &set->type);
	return set;
}

void
key_set_free(KeySet *set)
{
	for (int i = 0; i < set->count && !set->type.codec.by_value; i++)
		pfree(DatumGetPointer(set->keys[i]));
	key_index_destroy(set->index);
	pfree(set->keys);
	pfree(set);
}

static Datum
copy_key(KeySet *set, Datum key)
{
	uint64 scratch;
	Bytes bytes = codec_encode(&set->type.codec, key, &scratch);
	MemoryContext caller = MemoryContextSwitchTo(set->index->ctx);
	Datum copy = codec_decode(&set->type.codec, bytes);

	MemoryContextSwitchTo(caller);
	return copy;
}

int
key_set_add(KeySet *set, Datum key)
{
	bool found;
	KeyEntry *entry = key_index_insert(set->index, key, &found);

	if (found)
		return entry->number;
	if (set->count == set->room)
	{
		if (set->room > PG_INT32_MAX / 2)
			ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
					errmsg("cannot keep more than %d distinct values in one group", set->room));
		set->room *= 2;
		set->keys = repalloc_huge(set->keys, set->room * sizeof(Datum));
	}
	entry->key = set->keys[set->count] = copy_key(set, key);
	entry->number = set->count++;
	return entry->number;
}

int
key_set_find(KeySet *set, Datum key)
{
	KeyEntry *entry = key_index_lookup(set->index, key);

	return entry != NULL ? entry->number : -1;
}
