/*
 * hash.h
 *	  Checksums and fingerprints that are the same on every machine.
 */
#ifndef CUBOID_HASH_H
#define CUBOID_HASH_H

#include "base/bytes.h"

/* XXH3-64.  Its values are stored, so they may never change.  Pass one as the next one's seed. */
extern uint64 digest_bytes(uint64 seed, Bytes bytes);

static inline uint64
digest_number(uint64 seed, uint64 number)
{
	uint8 bytes[8];

	store_u64(bytes, number);
	return digest_bytes(seed, bytes_of(bytes, sizeof(bytes)));
}

static inline uint64
digest_string(uint64 seed, const char *string)
{
	return digest_bytes(seed, bytes_of(string, strlen(string)));
}

#endif
