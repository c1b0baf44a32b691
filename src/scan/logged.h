/*
 * logged.h
 *	  What the changes in the log make of a scan's stored parts.
 *
 * The log is cut down to the columns that the scan reads, so most changes are nothing to it.  A
 * row that has left was stored, so its values have codes, and it is taken out of the stored
 * totals.  One that has come is added as a live row is.  Rows of the live parts are left out,
 * since those are read as they are now.
 */
#ifndef CUBOID_LOGGED_H
#define CUBOID_LOGGED_H

#include "changes/trace.h"
#include "scan/context.h"
#include "storage/cells.h"

extern TraceRequest logged_request(const ScanRequest *request, const Holdings *holdings);

/* Sets scan->trace or, if the changes cannot be followed, holdings->untraced. */
extern void logged_trace(ScanContext *scan, Holdings *holdings);

/* The FlatRows that have left the stored parts, or those that have come and pass the filters. */
extern List *logged_rows(const ScanContext *scan, bool removed);

/* Those of some present FlatRows that belong to the stored parts, and pass the filters. */
extern List *logged_rows_among(const ScanContext *scan, List *rows);

/* Cells of such rows.  Their keys are all the scan's, of which those that it uses are set. */
typedef struct LoggedCells
{
	CellBuffer *buffer;
	int count;
	uint32 rows[BATCH_CELLS]; /* the cells that a stored part would have */
	const FlatRow *origins[BATCH_CELLS];
	List *unknown; /* FlatRows with a value that has no code */
} LoggedCells;

/* Up to BATCH_CELLS of them from "first" on, with these measures. */
extern LoggedCells *logged_cells(ScanContext *scan, List *rows, int first, List *measures);

#endif
