/*
 * source_cells.h
 *	  What a segment's base cuboid should hold, from the sources.
 */
#ifndef CUBOID_SOURCE_CELLS_H
#define CUBOID_SOURCE_CELLS_H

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
extern int64 source_cells_send(const Model *model, SourceQuery *query, Snapshot snapshot,
							   Coder coder, CellSink sink, void *receiver);

/* The same for a segment's range, with the codes of "latest", which may be NULL. */
extern void source_cells_of_segment(const Store *store, const Segment *segment,
									const Segment *latest, Snapshot snapshot, CellSink sink,
									void *receiver);

#endif
