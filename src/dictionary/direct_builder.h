/*
 * direct_builder.h
 *	  The values of one piece, which wait to become direct leaves.
 */
#ifndef CUBOID_DIRECT_BUILDER_H
#define CUBOID_DIRECT_BUILDER_H

#include "dictionary/direct.h"

typedef struct DirectBuilder DirectBuilder;

/* It goes with the current memory context, and must be used in it. */
extern DirectBuilder *direct_builder_create(void);

/* Values ascend, and are copied.  False, and nothing is added, if this one cannot join the others.
 */
extern bool direct_builder_add(DirectBuilder *builder, Bytes value);
extern int direct_builder_count(const DirectBuilder *builder);
extern Bytes direct_builder_value(const DirectBuilder *builder, int rank);

/*
 * Ends the adding.  Replaces "out" by a leaf of about as many values from "first" on as fit in a
 * page, and returns how many those are.
 */
extern int direct_builder_leaf(DirectBuilder *builder, int first, StringInfo out);

#endif
