/*
 * recount.h
 *	  What a segment's base cuboid should hold, from the sources.
 */
#ifndef CUBOID_RECOUNT_H
#define CUBOID_RECOUNT_H

#include "catalog/segment.h"

/* Sends each flat row as a cell with the keys of the base cuboid.  Writes nothing. */
extern void recount_segment(const Cube *cube, const Segment *segment, Snapshot snapshot,
							CellSink sink, void *receiver);

#endif
