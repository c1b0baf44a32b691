/*
 * freshness.h
 *	  Whether a segment still says what its sources do, under one snapshot.
 */
#ifndef CUBOID_FRESHNESS_H
#define CUBOID_FRESHNESS_H

#include "catalog/segment.h"

typedef struct Staleness
{
	SourceSet written; /* rows changed, or the source is opaque */
	SourceSet altered; /* changed in a way that fires no trigger; all, for another format */
} Staleness;

/*
 * One for each segment, looking at the given sources alone.  Locks them as a reader would, never
 * writes, and reads the marks anew on every call, which SERIALIZABLE depends on.
 */
extern Staleness *segments_staleness(const Store *store, List *segments, SourceSet sources,
									 Snapshot snapshot);

static inline bool
is_stale(Staleness staleness)
{
	return (staleness.written | staleness.altered) != 0;
}

#endif
