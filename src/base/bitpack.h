/*
 * bitpack.h
 *	  Integers of a fixed number of bits, low bits first, as offsets from a base.
 *
 * Packing may write, and unpacking may read, up to BITPACK_SLACK bytes past the packed bytes.
 */
#ifndef CUBOID_BITPACK_H
#define CUBOID_BITPACK_H

#include "port/pg_bitutils.h"

#include "base/bytes.h"

#define BITPACK_SLACK 8

/* Widths from 57 to 63 are rounded up, so that a value never spans more than eight bytes. */
static inline int
bit_width(uint64 span)
{
	int width = span == 0 ? 0 : pg_leftmost_one_pos64(span) + 1;

	return width > 56 ? 64 : width;
}

static inline size_t
packed_size(int count, int width)
{
	return ((size_t) count * width + 7) / 8;
}

static inline uint64
unpack_one(const uint8 *from, uint32 position, int width)
{
	size_t bit = (size_t) position * width;
	uint64 bits = load_u64(from + bit / 8) >> (bit % 8);

	return width == 64 ? bits : bits & ((UINT64CONST(1) << width) - 1);
}

/* Every value less the base must fit the width.  They return the end of the packed bytes. */
extern uint8 *pack32(uint8 *to, const uint32 *values, int count, uint32 base, int width);
extern uint8 *pack64(uint8 *to, const uint64 *values, int count, uint64 base, int width);

extern void unpack32(const uint8 *from, uint32 *values, int count, uint32 base, int width);
extern void unpack64(const uint8 *from, uint64 *values, int count, uint64 base, int width);

#endif
