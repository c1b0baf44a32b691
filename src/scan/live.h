/*
 * live.h
 *	  The half of a scan that reads source rows.
 */
#ifndef CUBOID_LIVE_H
#define CUBOID_LIVE_H

#include "scan/context.h"

typedef struct LiveScan LiveScan;

/* Lives in the current memory context.  NULL if there is nothing to read. */
extern LiveScan *live_scan_begin(ScanContext *scan);

/* False at the end.  The row's values are made in the current memory context. */
extern bool live_scan_next(LiveScan *live, TupleTableSlot *row);
extern void live_scan_end(LiveScan *live);

#endif
