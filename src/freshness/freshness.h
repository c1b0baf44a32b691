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
 * One for each segment, about its rows in the wanted range and the given sources alone.  The
 * segments ascend, and all meet that range.  Locks the sources and their partitions there as a
 * reader would.  It never writes, and SERIALIZABLE takes no notice of it.
 */
extern Staleness *segments_staleness(const Store *store, List *segments, SourceSet sources,
									 Range wanted, Snapshot snapshot);

/*
 * Whoever answers from segments that were found fresh must call this, with the same arguments.
 * Under SERIALIZABLE it gives the conflicts that reading their source rows would have.
 */
extern void segments_declare_read(const Store *store, List *segments, SourceSet sources,
								  Range wanted, Snapshot snapshot);

static inline bool
is_stale(Staleness staleness)
{
	return (staleness.written | staleness.altered) != 0;
}

#endif
