/*
 * intersection.h
 *	  Exactly how many ids occur with every one of several tags.
 */
#ifndef CUBOID_INTERSECTION_H
#define CUBOID_INTERSECTION_H

#include "sketch/key_set.h"

typedef struct Intersection Intersection;

/* Tags are numbered from 0. */
extern Intersection *intersection_create(const KeyType *id_type, int tag_count);
extern const KeyType *intersection_id_type(const Intersection *intersection);

/* These two leave garbage in the current memory context. */
extern void intersection_add(Intersection *intersection, Datum id, int tag);
extern void intersection_merge(Intersection *intersection, Bytes saved);

extern void intersection_save(const Intersection *intersection, StringInfo to);
extern int64 intersection_count(const Intersection *intersection);

#endif
