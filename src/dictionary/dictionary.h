/*
 * dictionary.h
 *	  One column's values and their codes: a forest of pieces, each in byte order.
 *
 * Either way, a lookup reads a few small pages, however large the dictionary and however many
 * builds have added to it.  So values and codes may be asked for in any order.
 */
#ifndef CUBOID_DICTIONARY_H
#define CUBOID_DICTIONARY_H

#include "dictionary/codec.h"
#include "dictionary/piece.h"

/* A handle that lasts no longer than its snapshot and its transaction. */
typedef struct Dictionary
{
	const char *table_name;
	Snapshot snapshot;
	DictionaryId id;
	Codec codec;
	Encoding encoding;	   /* of the pieces that are added */
	uint32 code_limit;	   /* the codes are 1 to code_limit - 1, and NULL_CODE */
	struct Forest *forest; /* set on first use */
} Dictionary;

/* By ascending code.  Different pieces may overlap in their values. */
extern Piece *dictionary_pieces(Dictionary *dictionary, int *count);

/* NULL_CODE if the value is absent. */
extern uint32 dictionary_find(Dictionary *dictionary, Bytes value);

/* The value lies in the backend's cache or in the current memory context.  Not for NULL_CODE. */
extern Datum dictionary_value(Dictionary *dictionary, uint32 code);

/* Reads every row, past the cache, and raises an error for any that is damaged. */
extern void dictionary_check(const Dictionary *dictionary);

#endif
