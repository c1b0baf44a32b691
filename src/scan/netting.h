/*
 * netting.h
 *	  Taking the rows that have left out of a scan's totals.
 *
 * Integers and tallies are subtracted, and counted values struck from the sets that are read later.
 * Any other slot of a removed cell leaves its group in doubt, unless the group is gone, or the
 * slot is an extreme that some greater one outdoes.  A scan that is in doubt starts again with
 * more caution, and in the end reads the rows around the removed ones from the sources.  So it
 * returns nothing before netting_settle() has agreed.
 */
#ifndef CUBOID_NETTING_H
#define CUBOID_NETTING_H

#include "scan/context.h"
#include "scan/totals.h"

typedef struct Netting Netting;

/* It lives in the current memory context. */
extern Netting *netting_create(ScanContext *scan);

/* Where some removed cells come from. */
typedef struct Origin
{
	const StoredPart *part;			   /* of a correction, or NULL for the log */
	const uint32 *located;			   /* by cell: codes of the locator's dimension, if known */
	const struct FlatRow *const *rows; /* by cell, for the log */
} Origin;

/*
 * The log's cells come first, and then those of each segment's corrections from the newest on.  The
 * totals are always the same.
 */
extern void netting_remove(Netting *netting, Totals *totals, const Cells *cells, const uint32 *rows,
						   int count, Origin origin);

/* For a removed row of the log that cannot be taken out, or not out of every slot. */
extern void netting_doubt_row(Netting *netting, const struct FlatRow *row);

/* Of a set's slot: the codes that the log's cells have had, or NULL. */
extern CodeBitmap *netting_logged_codes(const Netting *netting, int slot);

/* Ends the piece before, if the part is of another, and returns the part's Totals.masks. */
extern CodeBitmap *const *netting_masks(Netting *netting, const StoredPart *part);

/*
 * True if the totals are beyond doubt, and will be with more cells if they are not "complete".
 * Otherwise it adds to the caution, and for "last_try" enough to leave no doubt.
 */
extern bool netting_settle(Netting *netting, const Totals *totals, bool complete, bool last_try,
						   Caution *caution);

#endif
