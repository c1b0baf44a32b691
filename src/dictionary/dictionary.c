/*
 * dictionary.c
 *	  From a value to its code, and back.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/memutils.h"

#include "base/compat.h"
#include "base/corrupt.h"
#include "dictionary/dictionary.h"
#include "dictionary/forest.h"
#include "dictionary/hash_index.h"

/* A small dictionary keeps no longer values decoded. */
#define MAX_DECODED_LENGTH 128

typedef struct Search
{
	const RowAccess *access;
	Forest *forest;
	uint32 code_limit;
	Bytes value;
} Search;

static inline RowAccess
access_to(const Dictionary *dictionary, const Forest *forest)
{
	return (RowAccess){dictionary->table_name, dictionary->snapshot, dictionary->id,
					   forest != NULL ? forest->context : NULL};
}

static inline Forest *
forest_of(Dictionary *dictionary)
{
	if (unlikely(dictionary->forest == NULL))
	{
		RowAccess access = access_to(dictionary, NULL);

		dictionary->forest = forest_open(&access, &dictionary->codec, dictionary->code_limit);
	}
	return dictionary->forest;
}

Piece *
dictionary_pieces(Dictionary *dictionary, int *count)
{
	*count = forest_of(dictionary)->piece_count;
	return dictionary->forest->pieces;
}

static inline Piece *
piece_holding(const Forest *forest, uint32 code)
{
	Piece *piece = forest->pieces;

	for (int left = forest->piece_count; left > 1; left -= left / 2)
		piece += piece[left / 2].first_code <= code ? left / 2 : 0;
	Assert(code - piece->first_code < piece->count);
	return piece;
}

/* The index may have codes of a later version than the handle's. */
static bool
is_code_sought(uint32 code, void *argument)
{
	const Search *search = argument;

	if (code >= search->code_limit)
		return false;
	require_stored(code != NULL_CODE, "code");

	Piece *piece = piece_holding(search->forest, code);

	require_stored(!piece->is_run, "code");
	return bytes_compare(piece_value(search->access, piece, code, &search->forest->scratch),
						 search->value) == 0;
}

static bool
lies_between(Bytes value, Bytes low, Bytes high)
{
	return bytes_compare(low, value) <= 0 && bytes_compare(value, high) <= 0;
}

static uint32
find_among_strays(Search *search)
{
	const Forest *forest = search->forest;
	Bytes value = search->value;

	if (forest->chains.strays == NIL ||
		!lies_between(value, forest->chains.lowest, forest->chains.highest))
		return NULL_CODE;

	uint32 code = hash_index_find(search->access, forest->index, value, is_code_sought, search);

	/* These are left from version 0.1.0, until the next build. */
	foreach_ptr(Piece, piece, forest->unindexed)
		if (code == NULL_CODE && lies_between(value, piece->low, piece->high))
			code = piece_find(search->access, piece, value);
	return code;
}

uint32
dictionary_find(Dictionary *dictionary, Bytes value)
{
	if (dictionary->code_limit <= NULL_CODE + 1)
		return NULL_CODE;

	Forest *forest = forest_of(dictionary);
	RowAccess access = access_to(dictionary, forest);

	Assert(!dictionary->codec.by_value || value.length == sizeof(int64));
	for (int chain = 0; chain < CHAIN_COUNT; chain++)
	{
		Piece *piece = chain_search(forest->chains.chains[chain], value);
		uint32 code = piece != NULL ? piece_find(&access, piece, value) : NULL_CODE;

		if (code != NULL_CODE)
			return code;
	}
	return find_among_strays(&(Search){&access, forest, dictionary->code_limit, value});
}

Datum
dictionary_value(Dictionary *dictionary, uint32 code)
{
	require_stored(code != NULL_CODE && code < dictionary->code_limit, "code");

	Forest *forest = forest_of(dictionary);

	if (forest->decoded != NULL && forest->decoded[code] != 0)
		return forest->decoded[code];

	Piece *piece = piece_holding(forest, code);

	if (piece->is_run)
		return Int64GetDatum(bytes_to_integer(piece->low) + (code - piece->first_code));

	RowAccess access = access_to(dictionary, forest);
	Bytes value = piece_value(&access, piece, code, &forest->scratch);

	if (forest->decoded == NULL || value.length > MAX_DECODED_LENGTH)
		return codec_decode(&dictionary->codec, value);

	MemoryContext caller = MemoryContextSwitchTo(forest->context);

	forest->decoded[code] = codec_decode(&dictionary->codec, value);
	MemoryContextSwitchTo(caller);
	return forest->decoded[code];
}

void
dictionary_check(const Dictionary *dictionary)
{
	RowAccess access = access_to(dictionary, NULL);
	Forest *forest = forest_load(&access, &dictionary->codec, dictionary->code_limit);

	access.owner = forest->context;
	for (int i = 0; i < forest->piece_count; i++)
		piece_check(&access, &forest->pieces[i]);
	hash_index_check(&access, forest->index);
	MemoryContextDelete(forest->context);
}
