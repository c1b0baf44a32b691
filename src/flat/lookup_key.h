/*
 * lookup_key.h
 *	  The key by which a lookup is joined.
 */
#ifndef CUBOID_LOOKUP_KEY_H
#define CUBOID_LOOKUP_KEY_H

#include "utils/snapshot.h"

#include "model/model.h"

/* The two sides of the lookup's equalities, each under the collation that it is compared by. */
extern List *keys_sought(const Source *lookup);
extern List *keys_offered(const Source *lookup);

/* Whether an index proves it. */
extern bool key_known_unique(const Source *lookup);

/* The tables among the lookups of which an index does. */
extern SourceSet unique_lookups(const Model *model);

/* An error, which names table and key, if two rows that the join can find have the same key. */
extern void key_require_unique(const Model *model, int source, Snapshot snapshot);

#endif
