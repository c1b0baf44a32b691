/*
 * piece.h
 *	  A piece of a dictionary: consecutive codes for values in byte order.  It never changes.
 *
 * A run of consecutive integers is just the first and the last of them.  Any other piece has a
 * body, which is one leaf with its values or, if that would exceed a page, a directory of leaves:
 *
 *	directory = DIRECTORY_TAG:u8  n:u16  first_rank:u16[n]  trie
 *
 * Each of those is a row of its own, with the values from that rank on.  The directory's trie has
 * for each leaf a string that sorts after all earlier leaves and not after its own first value.
 * For the first leaf that is the empty string.  A leaf is a trie, or is direct: see direct.h.
 */
#ifndef CUBOID_PIECE_H
#define CUBOID_PIECE_H

#include "lib/stringinfo.h"

#include "dictionary/rows.h"

#define NULL_CODE 0
#define MAX_CODE_LIMIT ((uint32) PG_INT32_MAX)

/* No trie starts with it. */
#define DIRECTORY_TAG 128
#define DIRECTORY_HEADER_SIZE 3

/* Which leaves a new piece gets.  Values that cannot be direct get tries in any case. */
typedef enum Encoding
{
	ENCODING_SMALLER,
	ENCODING_TRIES,
	ENCODING_DIRECT
} Encoding;

typedef struct Piece
{
	uint32 first_code;
	uint32 count;
	Bytes low;
	Bytes high;
	bool is_run;

	/* The body, as one or the other, once it is read. */
	bool was_read;
	CachedPage *leaf;
	struct Directory *directory;
} Piece;

/* Those below the limit, by ascending code and without their bodies. */
extern Piece *pieces_read(const RowAccess *access, uint32 code_limit, int *count);

/* The code of a value that lies from the piece's low to its high, or NULL_CODE if it is absent. */
extern uint32 piece_find(const RowAccess *access, Piece *piece, Bytes value);

/*
 * The value of a code, in a piece that is no run.  The bytes lie in the piece, or replace those of
 * "scratch".
 */
extern Bytes piece_value(const RowAccess *access, Piece *piece, uint32 code, StringInfo scratch);

/* Reads all of it that is not cached, which raises an error for any damage. */
extern void piece_check(const RowAccess *access, Piece *piece);

/* Deletes the pieces from the limit on.  None may straddle it. */
extern void pieces_truncate(const RowAccess *access, uint32 code_limit);

#endif
