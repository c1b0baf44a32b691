/*
 * hash.c
 *	  The one copy of xxHash.
 */
#include "postgres.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "base/hash.h"

uint64
digest_bytes(uint64 seed, Bytes bytes)
{
	return XXH3_64bits_withSeed(bytes.data, bytes.length, seed);
}
