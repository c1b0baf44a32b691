/*
 * forest.c
 *	  What a backend keeps of one version of a dictionary.
 *
 * The pieces are immutable under the version's id, so the cache needs no invalidation.  The levels
 * of the hash index are not: a later job may have merged them, and its segments been dropped since.
 * So they are read anew under each snapshot, and are part of a forest's identity.
 */
#include "postgres.h"

#include "utils/memutils.h"

#include "base/compat.h"
#include "base/corrupt.h"
#include "base/table.h"
#include "dictionary/forest.h"
#include "dictionary/hash_index.h"

#define MAX_CACHED_FORESTS 256

/* Small dictionaries also keep their decoded values. */
#define MAX_DECODED_CODES 8192

/* Most recently opened first. */
static dlist_head forests = DLIST_STATIC_INIT(forests);

static bool
is_run_of(const Piece *piece, const Codec *codec)
{
	return codec->by_value && piece->low.length == sizeof(int64) &&
		   piece->high.length == sizeof(int64) &&
		   bytes_to_integer(piece->high) - bytes_to_integer(piece->low) == piece->count - 1;
}

Forest *
forest_load(const RowAccess *access, const Codec *codec, uint32 code_limit)
{
	MemoryContext context = page_cache_owner_create();
	MemoryContext caller = MemoryContextSwitchTo(context);
	Forest *forest = palloc0(sizeof(Forest));

	forest->context = context;
	forest->id = access->id;
	forest->pieces = pieces_read(access, code_limit, &forest->piece_count);
	forest->table = own_relid(DATA_SCHEMA, access->table_name);
	for (const Piece *piece = forest->pieces; piece < forest->pieces + forest->piece_count; piece++)
		require_stored(!piece->is_run || is_run_of(piece, codec), "dictionary");
	forest->chains = chains_create(forest->pieces, forest->piece_count);
	if (forest->chains.strays != NIL)
		forest->index = hash_index_read(access, code_limit);
	foreach_ptr(Piece, stray, forest->chains.strays)
		if (stray->first_code >= hash_index_end(forest->index))
			forest->unindexed = lappend(forest->unindexed, stray);
	if (code_limit <= MAX_DECODED_CODES)
		forest->decoded = palloc0(code_limit * sizeof(Datum));
	initStringInfo(&forest->scratch);
	MemoryContextSwitchTo(caller);
	return forest;
}

static bool
is_current(const Forest *forest, const RowAccess *access, uint32 code_limit)
{
	if (forest->id.generation != access->id.generation || forest->id.version != access->id.version)
		return false;
	return forest->chains.strays == NIL ||
		   hash_index_equal(forest->index, hash_index_read(access, code_limit));
}

/* It may still be in use until the transaction ends. */
static void
displace(Forest *forest)
{
	dlist_delete(&forest->link);
	MemoryContextSetParent(forest->context, TopTransactionContext);
}

Forest *
forest_open(const RowAccess *access, const Codec *codec, uint32 code_limit)
{
	Oid table = own_relid(DATA_SCHEMA, access->table_name);
	dlist_mutable_iter each;
	int count = 0;

	dlist_foreach_modify(each, &forests)
	{
		Forest *forest = dlist_container(Forest, link, each.cur);
		bool same_column = forest->table == table && forest->id.attribute == access->id.attribute;

		if (same_column && is_current(forest, access, code_limit))
		{
			dlist_move_head(&forests, &forest->link);
			return forest;
		}
		if (same_column || ++count >= MAX_CACHED_FORESTS)
			displace(forest);
	}

	Forest *forest = forest_load(access, codec, code_limit);

	MemoryContextSetParent(forest->context, CacheMemoryContext);
	dlist_push_head(&forests, &forest->link);
	return forest;
}
