/*
 * shape.h
 *	  What is known of some cells before they are rolled up.
 */
#ifndef CUBOID_SHAPE_H
#define CUBOID_SHAPE_H

#include "lattice/cuboid_id.h"
#include "storage/cells.h"

/* A segment's number, the unmatched lookups, and the dimensions. */
#define MAX_KEYS (MAX_DIMENSIONS + 2)

typedef struct Shape
{
	const SlotLayout *layout;
	int key_count;
	uint8 key_bits[MAX_KEYS]; /* every value of the key fits in so many */
	int sorted_keys;		  /* the cells come in order by this many first keys */
	int64 cell_count;
} Shape;

/* Of so many first keys together. */
extern int shape_bits(const Shape *shape, int key_count);

/* For keys of fewer than 64 bits: a word for each cell, which sorts as its keys do. */
extern void shape_pack(const Shape *shape, const Cells *cells, uint64 *packed);
extern void shape_unpack(const Shape *shape, const uint64 *packed, Cells *cells);

#endif
