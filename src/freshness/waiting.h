/*
 * waiting.h
 *	  The keys that facts looked up in vain.  A new lookup row matters only if it has one of them.
 *
 * A key is stored as its source's number above a hash of its values, so that equal hashes can only
 * make a segment stale needlessly.  A segment's keys ascend.
 */
#ifndef CUBOID_WAITING_H
#define CUBOID_WAITING_H

#include "catalog/segment.h"

#define KEY_SOURCE_SHIFT 40

/* Stands for all the keys of a source, where there are too many to list, and sorts before them. */
static inline int64
any_key(int source)
{
	return (int64) source << KEY_SOURCE_SHIFT;
}

/* Hashes values of these types so that those that a join finds equal have one key. */
typedef struct KeyHasher KeyHasher;

/* NULL if one of the types has no hash function. */
extern KeyHasher *key_hasher_create(List *types);

/* No value may be null.  The result lies above any_key(source) and below the next source's. */
extern int64 key_hash(const KeyHasher *hasher, int source, const Datum *values);

/* Whether the join compares a plain column of the lookup as the hashers do. */
extern bool key_is_hashable(const OpExpr *key);

typedef struct WaitingKeys WaitingKeys;

/* Collects the keys of one segment, in the current memory context. */
extern WaitingKeys *waiting_create(const Model *model);

/* The values are the left sides of the source's keys, none of them null. */
extern void waiting_add(WaitingKeys *waiting, int source, const Datum *values);

/* Adds the keys of a segment that is being merged. */
extern void waiting_add_segment(WaitingKeys *waiting, const Segment *segment);

/* Sets segment->waiting, in the current memory context, and its count. */
extern void waiting_store(WaitingKeys *waiting, Segment *segment);

#endif
