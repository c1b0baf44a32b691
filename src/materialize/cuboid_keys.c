/*
 * cuboid_keys.c
 *	  The keys of a segment's cuboids.
 */
#include "postgres.h"

#include "materialize/cuboid_keys.h"
#include "base/bitpack.h"

KeySet
cuboid_key_set(const Segment *segment, CuboidId cuboid)
{
	KeySet keys = key_bit(UNMATCHED_KEY);

	for (int i = 0; i < segment->dimension_count; i++)
		if (cuboid & dimension_bit((int) segment->key_order[i], segment->dimension_count))
			keys |= key_bit(UNMATCHED_KEY + 1 + i);
	return keys;
}

int
base_key_bits(const Segment *segment, uint8 *bits)
{
	bits[UNMATCHED_KEY] = bit_width(segment->unmatched);
	for (int i = 0; i < segment->dimension_count; i++)
		bits[UNMATCHED_KEY + 1 + i] = bit_width(segment->code_limits[segment->key_order[i]] - 1);
	return segment->dimension_count + 1;
}

int
inherited_keys(const Segment *segment, CuboidId parent, CuboidId child, const int64 *key_order,
			   int *keys)
{
	int count = 0;

	keys[count++] = UNMATCHED_KEY;
	for (int i = 0; i < segment->dimension_count; i++)
		if (child & dimension_bit((int) key_order[i], segment->dimension_count))
			keys[count++] = segment_key_of(segment, parent, (int) key_order[i]);
	return count;
}
