/*
 * rollup.h
 *	  Sorting cells in memory, and making one cell of those whose keys are equal.
 */
#ifndef CUBOID_ROLLUP_H
#define CUBOID_ROLLUP_H

#include "cubing/ordering.h"

typedef struct Rollup Rollup;

/* It keeps its working memory in the current context, and goes with it. */
extern Rollup *rollup_create(int key_count, const SlotLayout *layout);

/* Sends the result for the first "count" cells, which are in order by their first "sorted_keys". */
extern void rollup_cells(Rollup *rollup, const Cells *cells, int count, int sorted_keys,
						 CellSink sink, void *receiver);

#endif
