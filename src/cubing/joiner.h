/*
 * joiner.h
 *	  Many narrow keys as a few wide ones that sort alike, so that there are fewer columns to move.
 */
#ifndef CUBOID_JOINER_H
#define CUBOID_JOINER_H

#include "cubing/shape.h"

typedef struct KeyJoiner KeyJoiner;

/*
 * NULL unless that halves the number of keys.  Otherwise sets the shape of the joined cells, which
 * the sink gets back as they were.  It goes with the current memory context.
 */
extern KeyJoiner *joiner_create(const Shape *shape, Shape *joined, CellSink sink, void *receiver);

/* For up to BATCH_CELLS cells.  The result borrows their words, and lasts until the next call. */
extern const Cells *joiner_join(KeyJoiner *joiner, const Cells *cells);

/* A CellSink for joined cells. */
extern void joiner_split(void *receiver, const Cells *cells);

#endif
