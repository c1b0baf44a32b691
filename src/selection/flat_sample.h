/*
 * flat_sample.h
 *	  Some of the flat rows, to estimate from.
 */
#ifndef CUBOID_FLAT_SAMPLE_H
#define CUBOID_FLAT_SAMPLE_H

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

#endif
