/*
 * pending.h
 *	  The logged changes that a cube has not folded in yet, by segment.
 */
#ifndef CUBOID_PENDING_H
#define CUBOID_PENDING_H

#include "changes/trace.h"
#include "freshness/freshness.h"

typedef struct Pending
{
	Trace *trace; /* NULL if the cube has no ledger */
	List **rows;  /* by segment: FlatRows, with the model's filter still to apply */
} Pending;

/*
 * Traces all sources, for the ascending segments of the cube's own store, within so much memory.
 * A segment that cannot take its changes gets no rows, and their sources among its "written".
 */
extern Pending pending_find(const Store *store, const Ledger *ledger, List *segments,
							Staleness *staleness, Snapshot snapshot, size_t memory);

/* For any store: segments_staleness() of all that there is, where a pending row counts as a mark.
 */
extern Staleness *segments_written(const Store *store, const Ledger *ledger, List *segments,
								   Snapshot snapshot);

/* The entries after the cursor. */
extern int64 pending_count(const Ledger *ledger, Snapshot snapshot);

#endif
