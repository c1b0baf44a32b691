/*
 * filtered_orphans.h
 *	  Facts that the model's filter may drop only because a lookup has no row for them yet.
 */
#ifndef CUBOID_FILTERED_ORPHANS_H
#define CUBOID_FILTERED_ORPHANS_H

#include "flat/orphans.h"

/* Adds the keys that they wait for.  Reads nothing unless the filter needs a lookup. */
extern void filtered_orphans_read(Orphans *orphans, const Model *model, Snapshot snapshot,
								  const Range *ranges, int count);

#endif
