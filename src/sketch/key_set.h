/*
 * key_set.h
 *	  Distinct values of one type, numbered from 0 in the order of their arrival.
 */
#ifndef CUBOID_KEY_SET_H
#define CUBOID_KEY_SET_H

#include "utils/typcache.h"

#include "dictionary/codec.h"
#include "sketch/sketch.h"

typedef struct KeyType
{
	Codec codec;
	TypeCacheEntry *cache;

	/*
	 * An anonymous row names its fields by a number that holds only in one session.  If this is
	 * not -1, it replaces that number in the keys that are read.
	 */
	int32 row_typmod;
} KeyType;

/* An error if the type has no order. */
extern KeyType key_type(Oid type, Oid collation);
extern int key_compare(const KeyType *type, Datum a, Datum b);
extern void put_key(StringInfo to, const KeyType *type, Datum key);
extern Datum take_key(Bytes *rest, const KeyType *type);

/* For a sketch that passes from one process or step of a query to the next.  Never stored. */
extern void put_key_type(StringInfo to, const KeyType *type);
extern KeyType take_key_type(Bytes *rest, const KeyType *known);

typedef struct KeySet
{
	KeyType type;
	int count;
	int room;
	Datum *keys;
	struct key_index_hash *index;
} KeySet;

extern KeySet *key_set_create(const KeyType *type);
extern void key_set_free(KeySet *set);

/* The number of the key, which is copied into the set if it is new. */
extern int key_set_add(KeySet *set, Datum key);

/* The number of the key, or -1. */
extern int key_set_find(KeySet *set, Datum key);

#endif
