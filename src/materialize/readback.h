/*
 * readback.h
 *	  Reading back the whole of a stored cuboid.
 */
#ifndef CUBOID_READBACK_H
#define CUBOID_READBACK_H

#include "catalog/segment.h"

/* Sends the cells with the keys at these positions, and returns how many there were. */
extern int64 stored_cuboid_send(const Store *store, const StoredCuboid *stored, Snapshot snapshot,
								const int *keys, int key_count, CellSink sink, void *receiver);

/* A copy of its cells in one of those files. */
extern ParkedRun stored_cuboid_park(const Store *store, const StoredCuboid *stored,
									Snapshot snapshot, FileSet *files);

#endif
