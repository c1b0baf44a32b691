/*
 * stored.h
 *	  The half of a scan that reads blocks.
 */
#ifndef CUBOID_STORED_H
#define CUBOID_STORED_H

#include "scan/code_set.h"
#include "scan/context.h"
#include "scan/emit.h"

typedef struct StoredScan StoredScan;

/* Lives in the current memory context.  NULL if there is nothing to read. */
extern StoredScan *stored_scan_begin(ScanContext *scan);

/* False at the end.  The row's values are made in the current memory context. */
extern bool stored_scan_next(StoredScan *stored, TupleTableSlot *row);
extern void stored_scan_end(StoredScan *stored);

/* Before any row.  If it fails, end the scan, and begin again with the caution that it adds. */
extern bool stored_scan_settle(StoredScan *stored, bool last_try, Caution *caution);

/*
 * The rest is for a finisher, and this comes before settling.  If the scan can complete groups,
 * settling completes those that it holds, and no later reading has them.  It then holds only those
 * that lost a row or, if it "may_hold_all", as many as fit.
 */
extern bool stored_scan_complete_groups(StoredScan *stored, bool may_hold_all);

/* What settling has summed, until stored_scan_next() has returned it; or NULL. */
extern const Totals *stored_scan_held(const StoredScan *stored);

/* Whether nothing is left once stored_scan_next() has ended. */
extern bool stored_scan_holds_all(const StoredScan *stored);

/*
 * The complete groups with these codes for one of the Finish's keys, or NULL if they do not fit in
 * memory.  They last until anything else is read.
 */
extern const Totals *stored_scan_band(StoredScan *stored, int key, CodeRange codes);

/* Makes stored_scan_next() return the cells with these codes.  It takes over the set. */
extern void stored_scan_restart(StoredScan *stored, int key, CodeSet codes);

extern Emitter *stored_scan_emitter(const StoredScan *stored);

#endif
