/*
 * sorter.h
 *	  Sorts any number of cells, and rolls up those whose keys are equal, in bounded memory.
 */
#ifndef CUBOID_SORTER_H
#define CUBOID_SORTER_H

#include "cubing/shape.h"

typedef struct Sorter Sorter;

/*
 * The sink gets the result in order, as soon as it is known, and is called in a memory context that
 * goes with the sorter.
 */
extern Sorter *sorter_create(const Shape *shape, size_t memory, CellSink sink, void *receiver);

/* A CellSink.  The cells fit the shape, and come in order by its sorted keys. */
extern void sorter_add(void *receiver, const Cells *cells);

/* Sends the rest, and frees the sorter. */
extern void sorter_finish(Sorter *sorter);

#endif
