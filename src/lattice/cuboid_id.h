/*
 * cuboid_id.h
 *	  A cuboid is a set of dimensions.  The first of n dimensions is bit n - 1.
 */
#ifndef CUBOID_CUBOID_ID_H
#define CUBOID_CUBOID_ID_H

#include "port/pg_bitutils.h"

#define MAX_DIMENSIONS 63

typedef uint64 CuboidId;

static inline CuboidId
dimension_bit(int dimension, int dimension_count)
{
	return UINT64CONST(1) << (dimension_count - 1 - dimension);
}

static inline CuboidId
base_cuboid(int dimension_count)
{
	return (UINT64CONST(1) << dimension_count) - 1;
}

static inline bool
cuboid_covers(CuboidId cuboid, CuboidId wanted)
{
	return (wanted & ~cuboid) == 0;
}

/* The number of dimensions. */
static inline int
cuboid_width(CuboidId cuboid)
{
	return pg_popcount64(cuboid);
}

/* Sorts by descending id and drops repeats; returns how many remain. */
extern int cuboids_sort(CuboidId *cuboids, int count);

#endif
