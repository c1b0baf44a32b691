/*
 * base_cuboid.h
 *	  The base cuboids of segments.
 */
#ifndef CUBOID_BASE_CUBOID_H
#define CUBOID_BASE_CUBOID_H

#include "materialize/flat_table.h"

/*
 * One for each segment, whose ranges these are, and which have one key order.  Sets what the
 * segments record about their rows, and discards the flat table.
 */
extern ParkedRun *bases_from_flat_table(Job *job, FlatTable *flat, const Range *ranges,
										List *segments);

/* From the stored base cuboids of the parts of a merged segment. */
extern ParkedRun base_from_parts(Job *job, FileSet *files, List *parts, const Segment *merged);

#endif
