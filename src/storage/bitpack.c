/*
 * bitpack.c
 *	  Integers of a fixed number of bits, low bits first, as offsets from a base.
 */
#include "postgres.h"

#include "storage/bitpack.h"

typedef struct BitWriter
{
	uint8 *to;
	uint64 bits;
	int filled; /* below 8 between calls */
} BitWriter;

static inline void
put_bits(BitWriter *writer, uint64 value, int width)
{
	writer->bits |= value << writer->filled;
	writer->filled += width;
	store_u64(writer->to, writer->bits);
	writer->to += writer->filled >> 3;
	writer->bits >>= writer->filled & ~7;
	writer->filled &= 7;
}

uint8 *
pack32(uint8 *to, const uint32 *values, int count, uint32 base, int width)
{
	BitWriter writer = {to};
	int i = 0;

	if (width == 0)
		return to;
	for (; width <= 14 && i + 4 <= count; i += 4)
		put_bits(&writer,
				 (values[i] - base) | (uint64) (values[i + 1] - base) << width |
					 (uint64) (values[i + 2] - base) << 2 * width |
					 (uint64) (values[i + 3] - base) << 3 * width,
				 4 * width);
	for (; i < count; i++)
		put_bits(&writer, values[i] - base, width);
	return to + packed_size(count, width);
}

uint8 *
pack64(uint8 *to, const uint64 *values, int count, uint64 base, int width)
{
	BitWriter writer = {to};
	int i = 0;

	if (width == 0)
		return to;
	for (; width == 64 && i < count; i++)
		store_u64(to + i * sizeof(uint64), values[i] - base);
	for (; width <= 28 && i + 2 <= count; i += 2)
		put_bits(&writer, (values[i] - base) | (values[i + 1] - base) << width, 2 * width);
	for (; i < count; i++)
		put_bits(&writer, values[i] - base, width);
	return to + packed_size(count, width);
}

void
unpack32(const uint8 *from, uint32 *values, int count, uint32 base, int width)
{
	uint64 mask = (UINT64CONST(1) << width) - 1;
	int i = 0;

	for (; width == 0 && i < count; i++)
		values[i] = base;
	for (; width <= 14 && i + 4 <= count; i += 4)
	{
		uint64 bits = unpack_one(from, i / 4, 4 * width);

		values[i] = base + (bits & mask);
		values[i + 1] = base + (bits >> width & mask);
		values[i + 2] = base + (bits >> 2 * width & mask);
		values[i + 3] = base + (bits >> 3 * width);
	}
	for (; i < count; i++)
		values[i] = base + unpack_one(from, i, width);
}

void
unpack64(const uint8 *from, uint64 *values, int count, uint64 base, int width)
{
	for (int i = 0; i < count; i++)
		values[i] = base + unpack_one(from, i, width);
}
