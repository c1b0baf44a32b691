/*
 * finisher.h
 *	  Returning each group once, with its aggregates finished: see finish.h.
 */
#ifndef CUBOID_FINISHER_H
#define CUBOID_FINISHER_H

#include "scan/live.h"
#include "scan/stored.h"

typedef struct Finisher Finisher;

/* Before the stored scan settles.  It lives in the current memory context. */
extern Finisher *finisher_create(ScanContext *scan, StoredScan *stored);

/* After that.  Reads all the live rows.  Either scan may be NULL. */
extern void finisher_start(Finisher *finisher, LiveScan *live);

/* False at the end.  The row's values are made in the current memory context. */
extern bool finisher_next(Finisher *finisher, TupleTableSlot *row);
extern void finisher_end(Finisher *finisher);

#endif
