/*
 * settle.h
 *	  A build's side of freshness: what its segments were built from, and the marks it has seen.
 *
 * A build calls triggers_install(), then sources_capture(), and only then takes its snapshot.
 */
#ifndef CUBOID_SETTLE_H
#define CUBOID_SETTLE_H

#include "catalog/segment.h"

/* The storage and the triggers of every source, at one moment. */
typedef struct SourceStates SourceStates;

/* Locks the sources as a reader would.  The result lives in the current memory context. */
extern SourceStates *sources_capture(const Store *store);

/*
 * Segment.fingerprints for any range, once its rows have been read.  A source that has changed
 * since the capture gets 0, which matches nothing.  A merged segment may take them too, but needs 0
 * for the sources that are "altered" in any of its parts.
 */
extern uint64 *sources_fingerprints(const SourceStates *states, Range range);

/*
 * Deletes the marks that the snapshot sees, after adding them to the "written" of the segments in
 * "kept", by segment_update().  Those are all the segments that the build leaves in place; it must
 * not update or delete them under this snapshot afterwards.  One whose revision is 0 is a changed
 * copy, and is stored in any case.
 */
extern void marks_settle(const Store *store, List *kept, Snapshot snapshot);

/* The sources whose tables for that range are not, or may not be, as they were captured. */
extern SourceSet sources_altered(const SourceStates *states, Range range);

#endif
