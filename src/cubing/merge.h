/*
 * merge.h
 *	  Merging sorted runs of cells.
 */
#ifndef CUBOID_MERGE_H
#define CUBOID_MERGE_H

#include "nodes/pg_list.h"

#include "storage/run.h"

/*
 * Sends the cells of some Runs in order, with equal keys rolled up.  Each Run is in order and
 * repeats no key.  Closes them, and frees the list.
 */
extern void runs_merge(List *runs, size_t memory, CellSink sink, void *receiver);

#endif
