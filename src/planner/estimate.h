/*
 * estimate.h
 *	  The sizes of cuboids that are not built, from a sample of the flat rows.
 */
#ifndef CUBOID_ESTIMATE_H
#define CUBOID_ESTIMATE_H

#include "lattice/cuboid_id.h"

/* The sample that estimates are tuned for; a smaller table is taken whole. */
#define ESTIMATE_SAMPLE_ROWS 65536

typedef struct FlatSample
{
	double total_rows; /* in the flat table */
	int rows;		   /* drawn from it uniformly without replacement, in no particular order */
	int dimension_count;
	uint32 **codes;		  /* [dimension][row] */
	uint32 *code_limits;  /* every code of a dimension is below its limit */
	double measure_bytes; /* stored bytes per cell, for the measures of fixed size */
	int set_count;		  /* measures that hold a set of distinct values in each cell */
	uint32 *set_limits;	  /* how many different values each of them has */
} FlatSample;

typedef struct Estimator Estimator;

extern Estimator *estimator_create(const FlatSample *sample);
extern double estimate_cells(Estimator *estimator, CuboidId cuboid);
extern double estimate_bytes(Estimator *estimator, CuboidId cuboid);

#endif
