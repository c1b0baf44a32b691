/*
 * correction.h
 *	  Computing and storing the cells of corrections.
 */
#ifndef CUBOID_CORRECTION_H
#define CUBOID_CORRECTION_H

#include "job/job.h"
#include "materialize/changed_rows.h"

/*
 * For each of the ascending SegmentChanges, puts a Correction in the ledger.  It takes in the
 * segment's newest ones while those are not much larger, so a segment has few, and a row is written
 * again only a few times.  "latest" is the segment whose dictionaries to extend, or NULL.
 */
extern void corrections_build(Job *job, Trace *trace, List *changes, const Segment *latest,
							  Ledger *ledger);

#endif
