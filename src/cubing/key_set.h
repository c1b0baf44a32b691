/*
 * key_set.h
 *	  Some of the keys of a base cuboid.
 */
#ifndef CUBOID_KEY_SET_H
#define CUBOID_KEY_SET_H

#include "port/pg_bitutils.h"

/* Bit k stands for key k. */
typedef uint64 KeySet;

static inline KeySet
key_bit(int key)
{
	return (KeySet) 1 << key;
}

/* The keys, ascending; returns how many they are. */
static inline int
list_keys(KeySet keys, int *list)
{
	int count = 0;

	for (; keys != 0; keys &= keys - 1)
		list[count++] = pg_rightmost_one_pos64(keys);
	return count;
}

/* The column that a key has in cells whose keys are "all". */
static inline int
key_column(KeySet all, int key)
{
	return pg_popcount64(all & (key_bit(key) - 1));
}

/* How many first keys of "keys" are also the first of "all", which includes them. */
static inline int
common_prefix(KeySet all, KeySet keys)
{
	KeySet dropped = all & ~keys;

	Assert((keys & ~all) == 0);
	return pg_popcount64(keys & ((dropped & -dropped) - 1));
}

#endif
