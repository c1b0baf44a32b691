/*
 * marked.h
 *	  The segments that marks touch.
 */
#ifndef CUBOID_MARKED_H
#define CUBOID_MARKED_H

#include "catalog/segment.h"
#include "freshness/marks.h"

/*
 * For each segment, those of the sources in which a visible mark touches its part of the wanted
 * range.  The segments ascend, and all meet that range.  If none is touched, the reader has passed
 * every invisible mark that would touch one.
 */
extern SourceSet *segments_marked(MarkReader *reader, List *segments, SourceSet sources,
								  Range wanted);

/* Passes every mark of the sources that could touch the range, whether or not another does. */
extern void marks_pass_all(MarkReader *reader, SourceSet sources, Range range);

#endif
