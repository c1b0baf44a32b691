/*
 * orphans.h
 *	  The keys that facts sought in vain, kept until it is known which segments the facts are in.
 */
#ifndef CUBOID_ORPHANS_H
#define CUBOID_ORPHANS_H

#include "catalog/segment.h"
#include "flat/joins.h"

typedef struct Orphans Orphans;

extern Orphans *orphans_create(const Model *model, FileSet *files);

/* No part of the key is null. */
extern void orphans_add(Orphans *orphans, int64 position, const JoinColumns *join,
						const Datum *values);

extern ParkedSpool orphans_park(Orphans *orphans);

/* Sets the waiting keys of a segment for each range, from the orphans of several scans. */
extern void orphans_store(const Model *model, FileSet *files, const ParkedSpool *scans,
						  int scan_count, const Range *ranges, List *segments);

#endif
