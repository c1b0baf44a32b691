/*
 * piece.h
 *	  The pieces of a cube's dictionaries, as rows of its dictionary table.
 *
 * A piece gives consecutive codes to values in byte order.  It is a trie or, for a run of
 * consecutive integers, just the first and the last of them.  A piece never changes.
 */
#ifndef CUBOID_PIECE_H
#define CUBOID_PIECE_H

#include "utils/rel.h"
#include "utils/snapshot.h"

#include "base/bytes.h"

#define DICTIONARY_TABLE_COLUMNS                                                                   \
	"generation bigint, attribute bigint, first_code bigint, count bigint NOT NULL, "              \
	"low bytea NOT NULL, high bytea NOT NULL, checksum bigint NOT NULL, trie bytea, "              \
	"PRIMARY KEY (generation, attribute, first_code)"

/*
 * One state of one column's dictionary.  A generation starts empty and only grows, so its codes
 * never change.  Both numbers are job ids, which a rollback does not hand out again.
 */
typedef struct DictionaryId
{
	int64 generation;
	int64 version;
	int64 attribute;
} DictionaryId;

typedef struct Piece
{
	uint32 first_code;
	uint32 count;
	Bytes low;
	Bytes high;
	bool is_run;
	Bytes trie; /* no data until it is fetched */
} Piece;

extern void piece_insert(Relation table, DictionaryId id, const Piece *piece);

/* Deletes the pieces from the limit on, which only segments that are gone had a use for. */
extern void pieces_truncate(Relation table, Snapshot snapshot, DictionaryId id, uint32 code_limit);

/* The pieces below the limit, by ascending code and without their tries. */
extern Piece *pieces_read(Relation table, Snapshot snapshot, DictionaryId id, uint32 code_limit,
						  int *count);
extern Bytes piece_read_trie(Relation table, Snapshot snapshot, DictionaryId id,
							 const Piece *piece);

/* Deletes the pieces of other generations, and those past the limits, which are by attribute. */
extern void pieces_trim(Relation table, Snapshot snapshot, int64 generation,
						const int64 *code_limits, int attribute_count);

#endif
