/*
 * segments.h
 *	  Computing and storing the cells of segments.
 *
 * These fill in every field of a Segment but "is_gap" and those of freshness, and store its
 * blocks.  The caller publishes it.
 */
#ifndef CUBOID_SEGMENTS_H
#define CUBOID_SEGMENTS_H

#include "materialize/flat_table.h"

/*
 * One Segment for each range, and uses up the flat table.  The ranges ascend, and cover every row.
 * "pattern" is a segment whose key order to keep, or NULL.  If one of the "formers" was built from
 * just the rows that its range now has, the Segment takes its id and its blocks.
 */
extern List *segments_build(Job *job, FlatTable *flat, const Range *ranges, int count,
							const Segment *pattern, List *formers);

/*
 * One segment for the range from the first of these to the last, from their cuboids alone.  If
 * there is only one, and it has rows, the result has its id and those of its blocks that are still
 * wanted.
 */
extern Segment *segments_merge(Job *job, List *segments);

#endif
