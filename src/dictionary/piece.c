/*
 * piece.c
 *	  Reading the pieces of a dictionary.
 *
 * A directory is about a hundredth of its piece, and stays with it.  Leaves are in the page cache.
 */
#include "postgres.h"

#include "dictionary/codec.h"
#include "dictionary/piece.h"
#include "dictionary/trie.h"
#include "dictionary/direct.h"

typedef struct Leaf
{
	uint32 first_rank;
	CachedPage *page;
} Leaf;

typedef struct Directory
{
	Bytes separators;
	uint32 count;
	Leaf leaves[FLEXIBLE_ARRAY_MEMBER]; /* and one more, where the piece ends */
} Directory;

Piece *
pieces_read(const RowAccess *access, uint32 code_limit, int *count)
{
	RowHead *heads = series_list(access, SERIES_PIECES, code_limit, count);
	Piece *pieces = palloc_extended(*count * sizeof(Piece), MCXT_ALLOC_HUGE);
	uint64 next_code = 1;

	for (int i = 0; i < *count; i++)
	{
		rows_require_sound(access, heads[i].first == next_code && heads[i].count > 0);
		pieces[i] = (Piece){.first_code = heads[i].first,
							.count = heads[i].count,
							.low = heads[i].low,
							.high = heads[i].high,
							.is_run = !heads[i].has_body};
		next_code += heads[i].count;
	}
	rows_require_sound(access, next_code == code_limit);
	pfree(heads);
	return pieces;
}

static uint32
leaf_count(Bytes leaf)
{
	return leaf_is_direct(leaf) ? direct_count(leaf) : trie_count(leaf);
}

static uint32
leaf_find(Bytes leaf, uint32 first_code, Bytes value)
{
	if (leaf_is_direct(leaf))
	{
		int rank = direct_find(leaf, value);

		return rank >= 0 ? first_code + rank : NULL_CODE;
	}

	bool found;
	uint32 rank = trie_rank(leaf, value, &found);

	return found ? first_code + rank : NULL_CODE;
}

static void
leaf_value(Bytes leaf, uint32 rank, StringInfo out)
{
	if (leaf_is_direct(leaf))
		direct_value(leaf, rank, out);
	else
		trie_value(leaf, rank, out);
}

static Directory *
directory_parse(const RowAccess *access, const Piece *piece, Bytes body)
{
	uint32 count = load_u16(body.data + 1);
	size_t offset = DIRECTORY_HEADER_SIZE + count * sizeof(uint16);

	rows_require_sound(access, count > 0 && offset <= body.length);

	Bytes separators = bytes_of(body.data + offset, body.length - offset);
	size_t size = offsetof(Directory, leaves) + (count + 1) * sizeof(Leaf);
	Directory *directory = MemoryContextAlloc(access->owner, size + separators.length);
	Leaf *leaves = directory->leaves;

	directory->count = count;
	directory->separators = bytes_of(
		memcpy((char *) directory + size, separators.data, separators.length), separators.length);
	for (uint32 i = 0; i < count; i++)
		leaves[i] = (Leaf){load_u16(body.data + DIRECTORY_HEADER_SIZE + i * sizeof(uint16)), NULL};
	leaves[count] = (Leaf){piece->count, NULL};
	rows_require_sound(access, trie_count(separators) == count && leaves[0].first_rank == 0);
	for (uint32 i = 0; i < count; i++)
		rows_require_sound(access, leaves[i].first_rank < leaves[i + 1].first_rank);
	return directory;
}

static void
read_body(const RowAccess *access, Piece *piece)
{
	Bytes body =
		series_read(access, SERIES_PIECES,
					(RowHead){piece->first_code, piece->count, piece->low, piece->high, true});

	if (body.length >= DIRECTORY_HEADER_SIZE && body.data[0] == DIRECTORY_TAG)
		piece->directory = directory_parse(access, piece, body);
	else
	{
		rows_require_sound(access, leaf_count(body) == piece->count);
		page_cache_put(access->owner, &piece->leaf, body);

		/* Version 0.1.0 made tries of up to 64 pages, which are too dear to read for each value. */
		if (piece->was_read && piece->count > 2 && body.length > (size_t) 2 * PAGE_BYTES)
			page_cache_pin(piece->leaf);
	}
	piece->was_read = true;
	pfree(unconstify(uint8 *, body.data));
}

/* NULL if the piece is one leaf, which is then in its slot. */
static inline Directory *
directory_of(const RowAccess *access, Piece *piece)
{
	Assert(!piece->is_run);
	if (unlikely(piece->leaf == NULL && piece->directory == NULL))
		read_body(access, piece);
	return piece->directory;
}

static inline Bytes
leaf_bytes(const RowAccess *access, const Piece *piece, Leaf *leaf)
{
	if (likely(leaf->page != NULL))
		return page_bytes(leaf->page);

	RowHead head = {.first = piece->first_code + leaf->first_rank,
					.count = leaf[1].first_rank - leaf->first_rank,
					.has_body = true};
	Bytes body = series_read(access, SERIES_LEAVES, head);

	rows_require_sound(access, leaf_count(body) == head.count);
	page_cache_put(access->owner, &leaf->page, body);
	pfree(unconstify(uint8 *, body.data));
	return page_bytes(leaf->page);
}

uint32
piece_find(const RowAccess *access, Piece *piece, Bytes value)
{
	Assert(bytes_compare(piece->low, value) <= 0 && bytes_compare(value, piece->high) <= 0);
	if (piece->is_run)
		return piece->first_code + (bytes_to_integer(value) - bytes_to_integer(piece->low));

	Directory *directory = directory_of(access, piece);

	if (directory == NULL)
		return leaf_find(page_bytes(piece->leaf), piece->first_code, value);

	bool found;
	uint32 reached = trie_rank(directory->separators, value, &found);

	reached += found;
	if (unlikely(reached == 0 || reached > directory->count))
		rows_require_sound(access, false);

	Leaf *leaf = &directory->leaves[reached - 1];

	return leaf_find(leaf_bytes(access, piece, leaf), piece->first_code + leaf->first_rank, value);
}

static inline Leaf *
leaf_holding(Directory *directory, uint32 rank)
{
	Leaf *leaf = directory->leaves;

	for (uint32 left = directory->count; left > 1; left -= left / 2)
		leaf += leaf[left / 2].first_rank <= rank ? left / 2 : 0;
	return leaf;
}

Bytes
piece_value(const RowAccess *access, Piece *piece, uint32 code, StringInfo scratch)
{
	uint32 rank = code - piece->first_code;

	Assert(rank < piece->count && !piece->is_run);
	if (rank == 0 || rank == piece->count - 1)
		return rank == 0 ? piece->low : piece->high;

	Directory *directory = directory_of(access, piece);

	resetStringInfo(scratch);
	if (directory == NULL)
		leaf_value(page_bytes(piece->leaf), rank, scratch);
	else
	{
		Leaf *leaf = leaf_holding(directory, rank);

		leaf_value(leaf_bytes(access, piece, leaf), rank - leaf->first_rank, scratch);
	}
	return bytes_of(scratch->data, scratch->len);
}

void
piece_check(const RowAccess *access, Piece *piece)
{
	Directory *directory = piece->is_run ? NULL : directory_of(access, piece);

	for (uint32 i = 0; directory != NULL && i < directory->count; i++)
		leaf_bytes(access, piece, &directory->leaves[i]);
}

void
pieces_truncate(const RowAccess *access, uint32 code_limit)
{
	series_truncate(access, SERIES_PIECES, code_limit);
	series_truncate(access, SERIES_LEAVES, code_limit);
}
