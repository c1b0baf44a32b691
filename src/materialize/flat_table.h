/*
 * flat_table.h
 *	  The first two phases of a build: the flat rows of some ranges, and the codes of their values.
 */
#ifndef CUBOID_FLAT_TABLE_H
#define CUBOID_FLAT_TABLE_H

#include "job/job.h"
#include "flat/density.h"
#include "flat/slice.h"

typedef struct FlatTable
{
	FileSet *files; /* for all the work that follows, too */
	int64 rows;
	List *slices;
	int scan_count;
	ParkedSpool *orphans; /* by scan */
	int density_count;
	Density *densities;

	/* The dictionaries, with its values in them. */
	int64 generation;
	int64 version;
	int64 *code_limits;
} FlatTable;

/* Reads the sources once.  The ranges ascend and do not touch. */
extern FlatTable *flat_table_read(Job *job, const Range *ranges, int count);

/* "latest" is the segment whose dictionaries to extend, or NULL to start a generation. */
extern void flat_table_encode(Job *job, FlatTable *flat, const Segment *latest);

/* Ascending, without empty ranges.  A segment may end at any of their bounds. */
extern const Density *flat_table_densities(const FlatTable *flat, int *count);

/* Gives back the room that its rows take on disk. */
extern void flat_table_discard(FlatTable *flat);

#endif
