/*
 * marked.h
 *	  The segments that marks touch.
 */
#ifndef CUBOID_MARKED_H
#define CUBOID_MARKED_H

#include "catalog/segment.h"

/* For each of the segments, which ascend, those of the sources in which a visible mark touches it.
 */
extern SourceSet *segments_marked(const Store *store, List *segments, SourceSet sources,
								  Snapshot snapshot);

#endif
