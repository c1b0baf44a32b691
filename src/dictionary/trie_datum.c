/*
 * trie_datum.c
 *	  Tries as SQL values: a varlena that holds the stored form.
 */
#include "postgres.h"

#include "access/detoast.h"
#include "lib/ilist.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/hsearch.h"
#include "utils/memutils.h"

#include "base/compat.h"
#include "base/hash.h"
#include "dictionary/number_key.h"
#include "dictionary/trie_datum.h"

/*
 * A trie is recognized by the bytes of its TOAST pointer or compressed form.  Its address would not
 * do: the executor and PL/pgSQL put the next value where the last one was.
 */
typedef struct CachedTrie
{
	uint64 digest; /* of "toasted" */
	dlist_node link;
	struct varlena *toasted;
	struct varlena *plain;
} CachedTrie;

/* Of one call in a query, which may take turns among any number of tries. */
typedef struct TrieCache
{
	HTAB *tries;
	dlist_head oldest_first;
	size_t bytes;
} TrieCache;

static Bytes
contents(struct varlena *plain)
{
	return bytes_of(VARDATA_ANY(plain), VARSIZE_ANY_EXHDR(plain));
}

Bytes
trie_key(Datum value, Oid type)
{
	if (type == NUMERICOID)
		return number_key_encode(DatumGetNumeric(value));
	return contents(DatumGetTextPP(value));
}

Datum
trie_value_datum(Bytes trie, uint32 id, Oid type, StringInfo scratch)
{
	resetStringInfo(scratch);
	trie_value(trie, id, scratch);
	if (type == NUMERICOID)
		return NumericGetDatum(number_key_decode(bytes_of(scratch->data, scratch->len)));
	return PointerGetDatum(cstring_to_text_with_len(scratch->data, scratch->len));
}

static StringInfo
begin_datum(void)
{
	StringInfo out = makeStringInfo();

	appendStringInfoSpaces(out, VARHDRSZ);
	return out;
}

static Datum
end_datum(StringInfo out)
{
	SET_VARSIZE(out->data, out->len);
	return PointerGetDatum(out->data);
}

Datum
trie_datum_from_set(TrieSet *set)
{
	StringInfo out = begin_datum();

	trie_set_write(set, out);
	return end_datum(out);
}

Datum
trie_datum_union(Bytes a, Bytes b)
{
	StringInfo out = begin_datum();

	trie_union(a, b, out);
	return end_datum(out);
}

Bytes
trie_from_datum(Datum datum)
{
	return contents(PG_DETOAST_DATUM_PACKED(datum));
}

static TrieCache *
cache_of(FmgrInfo *function)
{
	if (function->fn_extra != NULL)
		return function->fn_extra;

	TrieCache *cache = MemoryContextAllocZero(function->fn_mcxt, sizeof(TrieCache));

	cache->tries = hash_create("cuboid tries", 16,
							   &(HASHCTL){.keysize = sizeof(uint64),
										  .entrysize = sizeof(CachedTrie),
										  .hcxt = function->fn_mcxt},
							   HASH_ELEM | HASH_BLOBS | HASH_CONTEXT);
	dlist_init(&cache->oldest_first);
	function->fn_extra = cache;
	return cache;
}

static Bytes
whole(const struct varlena *value)
{
	return bytes_of(value, VARSIZE_ANY(value));
}

static void
cache_remove(TrieCache *cache, CachedTrie *entry)
{
	cache->bytes -= whole(entry->toasted).length + whole(entry->plain).length;
	dlist_delete(&entry->link);
	pfree(entry->toasted);
	pfree(entry->plain);
	hash_search(cache->tries, &entry->digest, HASH_REMOVE, NULL);
}

static CachedTrie *
cache_add(TrieCache *cache, uint64 digest, struct varlena *toasted)
{
	while (cache->bytes / 1024 >= (size_t) maintenance_work_mem)
		cache_remove(cache, dlist_head_element(CachedTrie, link, &cache->oldest_first));

	/* An error while detoasting must leave a sound cache behind, as PL/pgSQL may carry on. */
	MemoryContext caller = MemoryContextSwitchTo(GetMemoryChunkContext(cache));
	struct varlena *plain = detoast_attr(toasted);
	struct varlena *copy = memcpy(palloc(whole(toasted).length), toasted, whole(toasted).length);
	CachedTrie *entry = hash_search(cache->tries, &digest, HASH_ENTER, NULL);

	MemoryContextSwitchTo(caller);
	entry->toasted = copy;
	entry->plain = plain;
	dlist_push_tail(&cache->oldest_first, &entry->link);
	cache->bytes += whole(copy).length + whole(plain).length;
	return entry;
}

Bytes
trie_from_datum_cached(Datum datum, FmgrInfo *function)
{
	struct varlena *toasted = (struct varlena *) DatumGetPointer(datum);

	if (!VARATT_IS_EXTERNAL_ONDISK(toasted) && !VARATT_IS_COMPRESSED(toasted))
		return trie_from_datum(datum);

	TrieCache *cache = cache_of(function);
	uint64 digest = digest_bytes(0, whole(toasted));
	CachedTrie *entry = hash_search(cache->tries, &digest, HASH_FIND, NULL);

	if (entry != NULL && bytes_compare(whole(entry->toasted), whole(toasted)) == 0)
		return contents(entry->plain);
	if (entry != NULL)
		cache_remove(cache, entry);
	return contents(cache_add(cache, digest, toasted)->plain);
}
