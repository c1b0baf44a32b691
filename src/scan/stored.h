/*
 * stored.h
 *	  The half of a scan that reads blocks.
 */
#ifndef CUBOID_STORED_H
#define CUBOID_STORED_H

#include "scan/context.h"

typedef struct StoredScan StoredScan;

/* Lives in the current memory context.  NULL if there is nothing to read. */
extern StoredScan *stored_scan_begin(ScanContext *scan);

/* False at the end.  The row's values are made in the current memory context. */
extern bool stored_scan_next(StoredScan *stored, TupleTableSlot *row);
extern void stored_scan_end(StoredScan *stored);

/* Must come before any row.  If it fails, end the scan, and begin again with the caution it adds.
 */
extern bool stored_scan_settle(StoredScan *stored, bool last_try, Caution *caution);

#endif
