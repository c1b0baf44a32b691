/*
 * shape.c
 *	  The keys of a cell as one word.
 */
#include "postgres.h"

#include "base/simd.h"
#include "cubing/shape.h"

int
shape_bits(const Shape *shape, int key_count)
{
	int bits = 0;

	for (int key = 0; key < key_count; key++)
		bits += shape->key_bits[key];
	return bits;
}

VECTORIZED static void
append_key(uint64 *restrict packed, const uint32 *keys, int count, int bits)
{
	for (int i = 0; i < count; i++)
		packed[i] = packed[i] << bits | keys[i];
}

void
shape_pack(const Shape *shape, const Cells *cells, uint64 *packed)
{
	Assert(shape_bits(shape, shape->key_count) < 64 && shape->key_count <= cells->key_count);
	memset(packed, 0, cells->count * sizeof(uint64));
	for (int key = 0; key < shape->key_count; key++)
		if (shape->key_bits[key] > 0)
			append_key(packed, cells->keys[key], cells->count, shape->key_bits[key]);
}

void
shape_unpack(const Shape *shape, const uint64 *packed, Cells *cells)
{
	for (int key = shape->key_count - 1, shift = 0; key >= 0; shift += shape->key_bits[key--])
	{
		uint64 mask = (UINT64CONST(1) << shape->key_bits[key]) - 1;
		uint32 *keys = cells->keys[key];

		for (int i = 0, count = cells->count; i < count; i++)
			keys[i] = packed[i] >> shift & mask;
	}
}
