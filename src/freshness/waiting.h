/*
 * waiting.h
 *	  The keys that facts looked up in vain.  A new lookup row matters only if it has one of them.
 */
#ifndef CUBOID_WAITING_H
#define CUBOID_WAITING_H

#include "catalog/segment.h"

typedef struct WaitingKeys WaitingKeys;

extern WaitingKeys *waiting_create(const Model *model);

/* The values are the left sides of the source's keys, none of them null. */
extern void waiting_add(WaitingKeys *waiting, int source, const Datum *values);

/* Adds the keys of a segment that is being merged. */
extern void waiting_add_segment(WaitingKeys *waiting, const Segment *segment);

/* Sets segment->waiting and its count. */
extern void waiting_store(WaitingKeys *waiting, Segment *segment);

#endif
