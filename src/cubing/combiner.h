/*
 * combiner.h
 *	  Rolls up cells with equal keys as they come, so that fewer are left to sort.
 */
#ifndef CUBOID_COMBINER_H
#define CUBOID_COMBINER_H

#include "cubing/shape.h"

typedef struct Combiner Combiner;

/*
 * The sink gets cells that are still in order by the sorted keys, and may still repeat a key.
 * The combiner goes with the current memory context, and must be used in it.
 */
extern Combiner *combiner_create(const Shape *shape, size_t memory, CellSink sink, void *receiver);

/* Takes from 1 to BATCH_CELLS cells. */
extern void combiner_add(Combiner *combiner, const Cells *cells);

/* Sends the groups that it still has.  Any later cells pass straight through. */
extern void combiner_finish(Combiner *combiner);

#endif
