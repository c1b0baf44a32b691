/*
 * forest.h
 *	  What a backend keeps of one version of a dictionary.
 */
#ifndef CUBOID_FOREST_H
#define CUBOID_FOREST_H

#include "dictionary/chains.h"
#include "dictionary/codec.h"

typedef struct Forest
{
	dlist_node link;
	MemoryContext context; /* holds all of this, and owns its cached pages */
	Oid table;			   /* ids start again when the extension is created again */
	DictionaryId id;

	int piece_count;
	Piece *pieces; /* by code */
	Chains chains;
	List *index;	 /* see hash_index.h */
	List *unindexed; /* the strays that it does not cover */

	Datum *decoded; /* by code, for a small dictionary; else NULL */
	StringInfoData scratch;
} Forest;

/* From the backend's cache, if it is there.  It lasts until the end of the transaction at least. */
extern Forest *forest_open(const RowAccess *access, const Codec *codec, uint32 code_limit);

/* From the table, into a child of the current memory context. */
extern Forest *forest_load(const RowAccess *access, const Codec *codec, uint32 code_limit);

#endif
