/*
 * source_state.h
 *	  What can change a source without firing a trigger: its tables, their storage and the triggers.
 */
#ifndef CUBOID_SOURCE_STATE_H
#define CUBOID_SOURCE_STATE_H

#include "catalog/cube.h"
#include "freshness/leaf.h"

/* Equals no fingerprint, not even itself. */
#define NO_FINGERPRINT 0

typedef struct SourceState
{
	uint64 seed;
	int leaf_count;
	int unbounded_count; /* the first leaves, which may hold any position */
	Leaf *leaves;		 /* the others ascend by their start */
	int64 *reach;		 /* for each of those, the greatest end so far */
} SourceState;

/*
 * Locks, as a reader would, the source and its tables that meet "locked", and no others.  The
 * leaves that meet "inspected", which holds "locked", are filled in.  The result is cached, and
 * lasts until the next call.
 */
extern const SourceState *source_state(const Store *store, int source, Range locked,
									   Range inspected);

/*
 * Whether a table is a leaf of the source, and not being detached.  If so it stays one until the
 * transaction ends, though only the tables above it are locked.
 */
extern bool source_keeps_leaf(const Store *store, int source, Oid relid);

/* The OIDs of the leaves that meet the range, which are not locked.  NIL for a plain table. */
extern List *source_partitions(const Store *store, int source, Range range);

/* In the current memory context. */
extern SourceState source_state_copy(const SourceState *state);

/* The next leaf that meets the range, the first one after NULL, and NULL after the last. */
extern const Leaf *source_next_leaf(const SourceState *state, Range range, const Leaf *previous);

/* NOLINTBEGIN(bugprone-macro-parentheses): the first argument is a name */
#define foreach_leaf(leaf, state, range)                                                           \
	for (const Leaf *leaf = NULL; ((leaf) = source_next_leaf(state, range, leaf)) != NULL;)
/* NOLINTEND(bugprone-macro-parentheses) */

/* The range must have been inspected. */
extern uint64 source_fingerprint(const SourceState *state, Range range);
extern bool source_is_opaque(const SourceState *state, Range range);

#endif
