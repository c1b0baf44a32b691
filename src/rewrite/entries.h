/*
 * entries.h
 *	  The range table entries that are scans of cubes, or pass on their columns.
 */
#ifndef CUBOID_ENTRIES_H
#define CUBOID_ENTRIES_H

#include "rewrite/offer.h"

/* NULL unless the entry is the scan of one of a statement's offers. */
extern Offer *offer_of(List *offers, const RangeTblEntry *entry);

/* A new row of pg_statistic, or NULL if the offers tell nothing of the column. */
extern HeapTuple entry_statistics(List *offers, const PlannerInfo *root, const RangeTblEntry *entry,
								  AttrNumber column);

#endif
