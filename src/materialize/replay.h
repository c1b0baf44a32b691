/*
 * replay.h
 *	  The cells of a segment's corrections, from the newest to the oldest, with true sets.
 *
 * The counted values that have left in one piece are struck from the sets of all older pieces.
 */
#ifndef CUBOID_REPLAY_H
#define CUBOID_REPLAY_H

#include "catalog/ledger.h"
#include "storage/cells.h"

typedef struct Replay Replay;

/* The sink gets cells with the keys of a base cuboid in that order, and may get removed ones. */
extern Replay *replay_create(const Store *store, const int64 *key_order, Snapshot snapshot,
							 CellSink sink, void *receiver);

/* A CellSink, for a piece that is not stored.  End it with its Correction's "lost_sets". */
extern void replay_cells(void *argument, const Cells *cells);
extern void replay_end_piece(Replay *replay, uint64 lost_sets);

/* A whole piece that has rows: a correction's cells or, last of all, the segment. */
extern void replay_stored(Replay *replay, const Segment *piece, uint64 lost_sets);

#endif
