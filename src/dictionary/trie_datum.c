/*
 * trie_datum.c
 *	  Tries as SQL values: a varlena that holds the stored form.
 */
#include "postgres.h"

#include "access/detoast.h"
#include "miscadmin.h"
#include "nodes/pg_list.h"
#include "utils/builtins.h"

#include "base/compat.h"
#include "dictionary/number_key.h"
#include "dictionary/trie_datum.h"

/* Enough for a join that takes turns among the dictionaries of a table's columns. */
#define MAX_CACHED_TRIES 16

/*
 * A trie is recognized by the bytes of its TOAST pointer or compressed form.  Its address would not
 * do: the executor and PL/pgSQL put the next value where the last one was.
 */
typedef struct CachedTrie
{
	struct varlena *plain;
	char toasted[FLEXIBLE_ARRAY_MEMBER];
} CachedTrie;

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

static CachedTrie *
cache_find(List *cache, struct varlena *toasted)
{
	size_t size = VARSIZE_ANY(toasted);
	ListCell *cell;

	foreach(cell, cache)
	{
		CachedTrie *entry = lfirst(cell);

		if (VARSIZE_ANY(entry->toasted) == size && memcmp(entry->toasted, toasted, size) == 0)
			return entry;
	}
	return NULL;
}

/* Makes room for one more trie, keeping the newest that fit in maintenance_work_mem. */
static List *
cache_trim(List *cache)
{
	size_t total = 0;
	int kept = 0;
	ListCell *cell;

	foreach(cell, cache)
	{
		CachedTrie *entry = lfirst(cell);

		total += VARSIZE_ANY(entry->plain);
		if (++kept < MAX_CACHED_TRIES && total / 1024 < (size_t) maintenance_work_mem)
			continue;
		pfree(entry->plain);
		pfree(entry);
		cache = foreach_delete_current(cache, cell);
	}
	return cache;
}

static CachedTrie *
cache_add(FmgrInfo *function, struct varlena *toasted)
{
	MemoryContext caller = MemoryContextSwitchTo(function->fn_mcxt);
	CachedTrie *entry = palloc(offsetof(CachedTrie, toasted) + VARSIZE_ANY(toasted));

	/* An error while detoasting must leave a sound list behind, as PL/pgSQL may carry on. */
	function->fn_extra = cache_trim(function->fn_extra);
	memcpy(entry->toasted, toasted, VARSIZE_ANY(toasted));
	entry->plain = detoast_attr(toasted);
	function->fn_extra = lcons(entry, function->fn_extra);
	MemoryContextSwitchTo(caller);
	return entry;
}

Bytes
trie_from_datum_cached(Datum datum, FmgrInfo *function)
{
	struct varlena *toasted = (struct varlena *) DatumGetPointer(datum);

	if (!VARATT_IS_EXTERNAL_ONDISK(toasted) && !VARATT_IS_COMPRESSED(toasted))
		return trie_from_datum(datum);

	CachedTrie *entry = cache_find(function->fn_extra, toasted);

	return contents((entry != NULL ? entry : cache_add(function, toasted))->plain);
}
