/*
 * segments.h
 *	  Computing and storing the cells of segments.
 *
 * These fill in every field of a Segment but "is_gap", "fingerprints" and "written", and store its
 * blocks.  The caller publishes it.
 */
#ifndef CUBOID_SEGMENTS_H
#define CUBOID_SEGMENTS_H

#include "build/job.h"
#include "flat/flat_table.h"

/*
 * Reads the sources once.  The ranges ascend and do not touch.  "latest" is the segment whose
 * dictionaries to extend, or NULL to start a generation.
 */
extern FlatTable *flat_table_read(Job *job, const Range *ranges, int count, const Segment *latest);

/* Ascending, without empty ranges.  A segment may end at any of their bounds. */
extern const Density *flat_table_densities(const FlatTable *flat, int *count);

/*
 * One Segment for each range, and frees the flat table.  The ranges ascend, and cover every row.
 * "pattern" is a segment whose key order to keep, or NULL.
 */
extern List *segments_build(Job *job, FlatTable *flat, const Range *ranges, int count,
							const Segment *pattern);

/* One segment for the range from the first of these to the last, from their cuboids alone. */
extern Segment *segments_merge(Job *job, List *segments);

#endif
