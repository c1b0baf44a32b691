/*
 * dictionary.h
 *	  One column's values and their codes: a forest of pieces, each in byte order.
 */
#ifndef CUBOID_DICTIONARY_H
#define CUBOID_DICTIONARY_H

#include "dictionary/codec.h"
#include "dictionary/piece.h"

#define NULL_CODE 0
#define MAX_CODE_LIMIT ((uint32) PG_INT32_MAX)

typedef struct Forest Forest;

/* A handle that lasts no longer than its snapshot and its transaction. */
typedef struct Dictionary
{
	const char *table_name;
	Snapshot snapshot;
	DictionaryId id;
	Codec codec;
	uint32 code_limit; /* the codes are 1 to code_limit - 1, and NULL_CODE */
	Forest *forest;	   /* set on first use */
} Dictionary;

extern Piece *dictionary_pieces(Dictionary *dictionary, int *count);

/* NULL_CODE if the value is absent. */
extern uint32 dictionary_find(Dictionary *dictionary, Bytes value);

/* The value lies in the backend's cache or in the current memory context. */
extern Datum dictionary_value(Dictionary *dictionary, uint32 code);

#endif
