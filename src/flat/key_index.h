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

/* The key is values[columns[i]], none of them null.  One that is already there keeps its number. */
extern uint32 key_index_add(KeyIndex *index, const Datum *values, const int *columns);

/*
 * Ends the adding.  That may number the rows anew, up to *limit: the result then has the new number
 * for each old one, and is otherwise NULL.
 */
extern uint32 *key_index_finish(KeyIndex *index, uint32 *limit);

/* 0 if no row has the key. */
extern uint32 key_index_find(KeyIndex *index, const Datum *values, const int *columns);

#endif
