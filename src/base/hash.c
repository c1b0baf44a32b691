/*
 * hash.c
 *	  The one copy of xxHash.
 */
#include "postgres.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "base/hash.h"

#if XXH_VERSION_NUMBER < 800
#error "cuboid needs xxHash 0.8 or later: it stores values of XXH3, which earlier releases vary"
#endif

uint64
digest_bytes(uint64 seed, Bytes bytes)
{
	return XXH3_64bits_withSeed(bytes.data, bytes.length, seed);
}
