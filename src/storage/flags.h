/*
 * flags.h
 *	  A bit for each cell of a block, low bits first.
 */
#ifndef CUBOID_FLAGS_H
#define CUBOID_FLAGS_H

#include "port/pg_bitutils.h"

#include "base/bytes.h"

#define FLAG_SLACK 64

/* Clears FLAG_SLACK marks past the count, and writes whole words of flags. */
static inline void
flags_pack(bool *marks, int count, uint8 *flags)
{
	memset(marks + count, 0, FLAG_SLACK);

	/* The product gathers the lowest bits of eight bytes in the highest byte. */
	for (int i = 0; i < (int) TYPEALIGN(64, count); i += BITS_PER_BYTE)
		flags[i / BITS_PER_BYTE] =
			load_u64((const uint8 *) marks + i) * UINT64CONST(0x0102040810204080) >> 56;
}

/* Lists those that are set, and returns how many they are. */
static inline int
flags_list(const uint8 *flags, int count, uint32 *positions)
{
	int found = 0;

	for (int first = 0; first < count; first += 64)
		for (uint64 bits = load_u64(flags + first / BITS_PER_BYTE); bits != 0; bits &= bits - 1)
			positions[found++] = first + pg_rightmost_one_pos64(bits);
	return found;
}

#endif
