/*
 * readback.h
 *	  Reading back the whole of a stored cuboid.
 */
#ifndef CUBOID_READBACK_H
#define CUBOID_READBACK_H

#include "catalog/segment.h"
#include "cubing/derive.h"

/* Sends the cells with the keys at these positions, and returns how many there were. */
extern int64 stored_cuboid_send(const Store *store, const StoredCuboid *stored, Snapshot snapshot,
								const int *keys, int key_count, CellSink sink, void *receiver);

/* A copy of its cells in one of those files. */
extern ParkedRun stored_cuboid_park(const Store *store, const StoredCuboid *stored,
									Snapshot snapshot, FileSet *files);

/* Where the keys of "child", in that key order, are among those of "parent".  Returns how many. */
extern int inherited_keys(const Segment *segment, CuboidId parent, CuboidId child,
						  const int64 *key_order, int *keys);

/* The same as a set, in the segment's own key order. */
extern KeySet inherited_key_set(const Segment *segment, CuboidId parent, CuboidId child);

#endif
