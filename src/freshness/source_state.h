/*
 * source_state.h
 *	  What can change a source without firing a trigger: its tables, their storage and the triggers.
 */
#ifndef CUBOID_SOURCE_STATE_H
#define CUBOID_SOURCE_STATE_H

#include "storage/itemptr.h"

#include "catalog/cube.h"

/* Equals no fingerprint, not even itself. */
#define NO_FINGERPRINT 0

/* One for each of INSERT, UPDATE, DELETE and TRUNCATE. */
#define MAX_LEAF_TRIGGERS 4

typedef enum Coverage
{
	LEAF_WATCHED,
	LEAF_UNWATCHED, /* until a build mends its triggers, or its detachment ends */
	LEAF_OPAQUE		/* foreign, unlogged or inherited from */
} Coverage;

/* A table that holds rows: a partition, or the source itself. */
typedef struct Leaf
{
	Oid relid;
	Range range; /* covers every position that its rows can have */
	Coverage coverage;
	uint64 digest;
	int trigger_count;
	ItemPointerData triggers[MAX_LEAF_TRIGGERS]; /* in pg_trigger */
} Leaf;

static inline bool
leaf_overlaps(const Leaf *leaf, Range range)
{
	return leaf->range.start < range.end && range.start < leaf->range.end;
}

typedef struct SourceState
{
	uint64 seed;
	List *leaves;
} SourceState;

/*
 * Locks, as a reader would, the source and its leaves that overlap the range.  The result is
 * cached, and lasts until the next call.
 */
extern const SourceState *source_state(const Store *store, int source, Range range);

extern uint64 source_fingerprint(const SourceState *state, Range range);
extern bool source_is_opaque(const SourceState *state, Range range);

#endif
