/*
 * row_sort.h
 *	  Sorting rows as arrays of values, which spares forming tuples while they fit in memory.
 */
#ifndef CUBOID_ROW_SORT_H
#define CUBOID_ROW_SORT_H

#include "executor/tuptable.h"
#include "utils/sortsupport.h"

typedef struct RowSort RowSort;

/*
 * By SortGroupClauses as in finish.h.  Unless "bound" is 0, a row may be dropped if so many sort
 * before it.  It lives in the current memory context.
 */
extern RowSort *row_sort_create(TupleDesc description, List *order, size_t bound);

/* Copies a row whose values are all set.  Not after row_sort_next(), unless it was cleared. */
extern void row_sort_add(RowSort *sort, TupleTableSlot *row);

/* Fills a virtual slot, whose values last until the next call.  False at the end. */
extern bool row_sort_next(RowSort *sort, TupleTableSlot *row);

/* One for each clause of the order. */
extern SortSupport row_sort_keys(const RowSort *sort);

/* Must also come last, to close any files. */
extern void row_sort_clear(RowSort *sort);

#endif
