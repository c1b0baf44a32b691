/*
 * dictionary.c
 *	  One column's values and their codes, cached in the backend.
 *
 * A forest is immutable under its id, so the cache needs no invalidation.  Tries are fetched one
 * at a time as they are needed, and nothing points into them, so they can be dropped at any time.
 * A forest that a newer version displaces may still be in use until the transaction ends.
 */
#include "postgres.h"

#include "lib/ilist.h"
#include "utils/memutils.h"

#include "base/corrupt.h"
#include "base/table.h"
#include "dictionary/dictionary.h"
#include "dictionary/trie.h"

#define MAX_CACHED_FORESTS 256
#define MAX_CACHED_TRIE_BYTES ((size_t) 16 * 1024 * 1024)

/* Small dictionaries also keep their decoded values. */
#define MAX_DECODED_CODES 8192
#define MAX_DECODED_LENGTH 128

struct Forest
{
	dlist_node link;
	MemoryContext context;
	MemoryContext trie_context;
	Oid table; /* ids start again when the extension is created again */
	DictionaryId id;
	int piece_count;
	Piece *pieces;	/* by code */
	Piece **by_low; /* by lowest value */
	Bytes *reach;	/* the highest value of by_low[0 .. i] */
	Datum *decoded; /* by code, or NULL */
	StringInfoData scratch;
};

/* Most recently opened first. */
static dlist_head forests = DLIST_STATIC_INIT(forests);
static size_t trie_bytes;

static int
by_low_value(const void *a, const void *b)
{
	return bytes_compare((*(Piece *const *) a)->low, (*(Piece *const *) b)->low);
}

static void
index_by_value(Forest *forest)
{
	forest->by_low = palloc(forest->piece_count * sizeof(Piece *));
	forest->reach = palloc(forest->piece_count * sizeof(Bytes));
	for (int i = 0; i < forest->piece_count; i++)
		forest->by_low[i] = &forest->pieces[i];
	qsort(forest->by_low, forest->piece_count, sizeof(Piece *), by_low_value);
	for (int i = 0; i < forest->piece_count; i++)
	{
		Bytes high = forest->by_low[i]->high;

		forest->reach[i] =
			i > 0 && bytes_compare(forest->reach[i - 1], high) > 0 ? forest->reach[i - 1] : high;
	}
}

static bool
is_run_of(const Piece *piece, const Codec *codec)
{
	return codec->by_value && piece->low.length == sizeof(int64) &&
		   piece->high.length == sizeof(int64) &&
		   bytes_to_integer(piece->high) - bytes_to_integer(piece->low) == piece->count - 1;
}

static Forest *
forest_load(const Dictionary *dictionary)
{
	MemoryContext context =
		AllocSetContextCreate(CurrentMemoryContext, "cuboid dictionary", ALLOCSET_SMALL_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(context);
	Forest *forest = palloc0(sizeof(Forest));
	Relation table = own_table_open(DATA_SCHEMA, dictionary->table_name, AccessShareLock);

	forest->context = context;
	forest->trie_context = AllocSetContextCreate(context, "cuboid tries", ALLOCSET_SMALL_SIZES);
	forest->table = RelationGetRelid(table);
	forest->id = dictionary->id;
	forest->pieces = pieces_read(table, dictionary->snapshot, dictionary->id,
								 dictionary->code_limit, &forest->piece_count);
	table_close(table, NoLock);
	for (const Piece *piece = forest->pieces; piece < forest->pieces + forest->piece_count; piece++)
		require_stored(!piece->is_run || is_run_of(piece, &dictionary->codec), "dictionary");
	index_by_value(forest);
	if (dictionary->code_limit <= MAX_DECODED_CODES)
		forest->decoded = palloc0(dictionary->code_limit * sizeof(Datum));
	initStringInfo(&forest->scratch);
	MemoryContextSwitchTo(caller);
	MemoryContextSetParent(context, CacheMemoryContext);
	return forest;
}

static Forest *
forest_open(const Dictionary *dictionary)
{
	Oid table = own_relid(DATA_SCHEMA, dictionary->table_name);
	dlist_mutable_iter each;
	int count = 0;

	dlist_foreach_modify(each, &forests)
	{
		Forest *forest = dlist_container(Forest, link, each.cur);
		bool same_column =
			forest->table == table && forest->id.attribute == dictionary->id.attribute;

		if (same_column && forest->id.generation == dictionary->id.generation &&
			forest->id.version == dictionary->id.version)
		{
			dlist_move_head(&forests, &forest->link);
			return forest;
		}
		if (same_column || ++count >= MAX_CACHED_FORESTS)
		{
			dlist_delete(&forest->link);
			MemoryContextSetParent(forest->context, TopTransactionContext);
		}
	}

	Forest *forest = forest_load(dictionary);

	dlist_push_head(&forests, &forest->link);
	return forest;
}

static inline Forest *
forest_of(Dictionary *dictionary)
{
	if (unlikely(dictionary->forest == NULL))
		dictionary->forest = forest_open(dictionary);
	return dictionary->forest;
}

static void
drop_tries(Forest *forest)
{
	for (int i = 0; i < forest->piece_count; i++)
		forest->pieces[i].trie.data = NULL;
	MemoryContextReset(forest->trie_context);
}

static Bytes
trie_of(Dictionary *dictionary, Piece *piece)
{
	if (likely(piece->trie.data != NULL))
		return piece->trie;

	if (trie_bytes > MAX_CACHED_TRIE_BYTES)
	{
		dlist_iter each;

		dlist_foreach(each, &forests)
			drop_tries(dlist_container(Forest, link, each.cur));
		drop_tries(dictionary->forest);
		trie_bytes = 0;
	}

	Relation table = own_table_open(DATA_SCHEMA, dictionary->table_name, AccessShareLock);
	MemoryContext caller = MemoryContextSwitchTo(dictionary->forest->trie_context);

	piece->trie = piece_read_trie(table, dictionary->snapshot, dictionary->id, piece);
	MemoryContextSwitchTo(caller);
	table_close(table, NoLock);
	trie_bytes += piece->trie.length;
	return piece->trie;
}

Piece *
dictionary_pieces(Dictionary *dictionary, int *count)
{
	*count = forest_of(dictionary)->piece_count;
	return dictionary->forest->pieces;
}

uint32
dictionary_find(Dictionary *dictionary, Bytes value)
{
	if (dictionary->code_limit <= 1)
		return NULL_CODE;

	Forest *forest = forest_of(dictionary);
	int after = 0;

	for (int end = forest->piece_count; after < end;)
	{
		int middle = (after + end) / 2;

		if (bytes_compare(forest->by_low[middle]->low, value) <= 0)
			after = middle + 1;
		else
			end = middle;
	}
	for (int i = after - 1; i >= 0 && bytes_compare(value, forest->reach[i]) <= 0; i--)
	{
		Piece *piece = forest->by_low[i];
		bool found;

		if (bytes_compare(value, piece->high) > 0)
			continue;
		if (piece->is_run)
			return piece->first_code + (bytes_to_integer(value) - bytes_to_integer(piece->low));

		uint32 rank = trie_rank(trie_of(dictionary, piece), value, &found);

		if (found)
			return piece->first_code + rank;
	}
	return NULL_CODE;
}

static Piece *
piece_holding(const Forest *forest, uint32 code)
{
	int first = 0;

	for (int last = forest->piece_count - 1; first < last;)
	{
		int middle = (first + last + 1) / 2;

		if (forest->pieces[middle].first_code <= code)
			first = middle;
		else
			last = middle - 1;
	}
	return &forest->pieces[first];
}

Datum
dictionary_value(Dictionary *dictionary, uint32 code)
{
	require_stored(code != NULL_CODE && code < dictionary->code_limit, "code");

	Forest *forest = forest_of(dictionary);

	if (forest->decoded != NULL && forest->decoded[code] != 0)
		return forest->decoded[code];

	Piece *piece = piece_holding(forest, code);
	uint32 rank = code - piece->first_code;
	Bytes value = rank == 0 ? piece->low : piece->high;

	if (piece->is_run)
		return Int64GetDatum(bytes_to_integer(piece->low) + rank);
	if (rank > 0 && rank < piece->count - 1)
	{
		resetStringInfo(&forest->scratch);
		trie_value(trie_of(dictionary, piece), rank, &forest->scratch);
		value = bytes_of(forest->scratch.data, forest->scratch.len);
	}
	if (forest->decoded == NULL || value.length > MAX_DECODED_LENGTH)
		return codec_decode(&dictionary->codec, value);

	MemoryContext caller = MemoryContextSwitchTo(forest->context);

	forest->decoded[code] = codec_decode(&dictionary->codec, value);
	MemoryContextSwitchTo(caller);
	return forest->decoded[code];
}
