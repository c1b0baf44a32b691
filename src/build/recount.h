/*
 * recount.h
 *	  What a segment's base cuboid should hold, from the sources.
 */
#ifndef CUBOID_RECOUNT_H
#define CUBOID_RECOUNT_H

#include "catalog/segment.h"
#include "flat/source_query.h"

typedef struct Coder
{
	uint32 (*code)(void *argument, int attribute, Bytes value);
	void *argument;
	const int64 *key_order;
} Coder;

/*
 * Sends each row of a flat_query() on every source as a cell with the keys of a base cuboid, and
 * returns how many there were.  Writes nothing.
 */
extern int64 recount(const Model *model, SourceQuery *query, Snapshot snapshot, Coder coder,
					 CellSink sink, void *receiver);

/* The same for a segment's range, with its codes. */
extern void recount_segment(const Cube *cube, const Segment *segment, Snapshot snapshot,
							CellSink sink, void *receiver);

#endif
