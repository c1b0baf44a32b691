/*
 * cutter.h
 *	  Where segments begin and end.
 */
#ifndef CUBOID_CUTTER_H
#define CUBOID_CUTTER_H

#include "materialize/segments.h"

#define TIER_COUNT 3

typedef struct Cutter
{
	const CubeOptions *options;
	int64 rows;				 /* of the whole cube */
	int64 tiers[TIER_COUNT]; /* where the newest row's year, month and day start */
	int64 future;			 /* where that day, or its "segment", ends */
	int64 horizon;			 /* what ends by here has expired */
	int64 settled;			 /* what ends after here is volatile */
} Cutter;

/* The shortest segment that could hold it: of the given length, a day, or a single integer. */
extern Range grain_around(const CubeOptions *options, int64 position);

/* For a partitioned cube that has these segments, and the rows of these densities besides. */
extern Cutter cutter_create(const Model *model, List *segments, const Density *densities,
							int count);

/* How many of these densities, from the first, belong in one segment.  None is of NULLs. */
extern int cutter_group(const Cutter *cutter, const Density *densities, int count);

/* The Ranges of the segments and gaps that make up a range.  Some densities may lie outside it. */
extern List *cutter_cut(const Cutter *cutter, Range range, const Density *densities, int count);

#endif
