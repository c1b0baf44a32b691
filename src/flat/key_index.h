/*
 * key_index.h
 *	  Numbers the rows of a lookup from 1, and finds them by the bytes of their keys.
 */
#ifndef CUBOID_KEY_INDEX_H
#define CUBOID_KEY_INDEX_H

#include "dictionary/value_table.h"
#include "model/model.h"

typedef struct KeyIndex KeyIndex;

/* Whether the keys of this join are equal exactly when their bytes are. */
extern bool key_index_serves(const Source *lookup);

extern KeyIndex *key_index_create(const Source *lookup);

/* The next row's key is values[columns[i]], none of them null. */
extern void key_index_add(KeyIndex *index, const Datum *values, const int *columns);

/* Ends the adding.  False if a key repeats, or if the index would need more memory. */
extern bool key_index_finish(KeyIndex *index, size_t memory);

/*
 * Finishing may have numbered the rows anew.  This takes an array by their first numbers, and
 * returns one by those that are found, and its length.
 */
extern uint32 *key_index_renumber(const KeyIndex *index, uint32 *by_row, uint32 *length);

/* 0 if no row has the key. */
extern uint32 key_index_find(KeyIndex *index, const Datum *values, const int *columns);

#endif
