/*
 * partition.h
 *	  The rows of a sample, divided into the cells of one cuboid.
 */
#ifndef CUBOID_PARTITION_H
#define CUBOID_PARTITION_H

#include "lattice/cuboid_id.h"
#include "selection/flat_sample.h"

typedef struct Partition
{
	const FlatSample *sample;
	int cells;
	int *leaders; /* for each row, the first row of its cell */
	int *sizes;	  /* for each leader, the rows of its cell; 0 for other rows */

	/* A hash table of the leaders. */
	uint64 *hashes; /* by row */
	int slot_bits;
	int *slots;
} Partition;

extern Partition *partition_create(const FlatSample *sample);
extern void partition_by(Partition *partition, CuboidId cuboid);

/* How many cells the whole table would have. */
extern double partition_extrapolate(const Partition *partition);

/* Whether the sample gives reason to think that each cell has one value of the dimension. */
extern bool partition_determines(const Partition *partition, int dimension);

/* For up to "limit" pairs of rows that share a cell, the dimensions in which the two agree. */
extern int partition_agreements(const Partition *partition, CuboidId *agreements, int limit);

#endif
