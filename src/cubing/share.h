/*
 * share.h
 *	  Dividing cells among workers by ranges of their keys, so that the results only need joining.
 */
#ifndef CUBOID_SHARE_H
#define CUBOID_SHARE_H

#include "cubing/shape.h"

typedef struct Share Share;

/* It goes with the current memory context.  The calls below follow in their order. */
extern Share *share_create(const Shape *shape);

/* A CellSink, for a sample of the cells.  Every worker must give it the same sample. */
extern void share_sample(void *receiver, const Cells *cells);

/*
 * Settles for one of so many ranges, which have about as many cells each.  Returns how many first
 * keys decide the range of a cell.
 */
extern int share_choose(Share *share, int number, int count);

/* Lists the cells of that range, and returns how many they are.  It reads only those keys. */
extern int share_select(Share *share, const Cells *cells, uint32 *rows);

#endif
