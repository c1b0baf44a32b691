/*
 * cuboid_keys.h
 *	  The keys of a segment's cuboids.
 */
#ifndef CUBOID_CUBOID_KEYS_H
#define CUBOID_CUBOID_KEYS_H

#include "catalog/segment.h"
#include "cubing/key_set.h"

/* Those of the segment's base cuboid that this one has. */
extern KeySet cuboid_key_set(const Segment *segment, CuboidId cuboid);

/* Fills in the bits that each key of the base cuboid needs, and returns their number. */
extern int base_key_bits(const Segment *segment, uint8 *bits);

/* Where the keys of "child", in that key order, are among those of "parent".  Returns how many. */
extern int inherited_keys(const Segment *segment, CuboidId parent, CuboidId child,
						  const int64 *key_order, int *keys);

#endif
