/*
 * invalidation.h
 *	  News of changed relations, for all our caches.
 */
#ifndef CUBOID_INVALIDATION_H
#define CUBOID_INVALIDATION_H

#include "utils/inval.h"

/*
 * Use it instead of CacheRegisterRelcacheCallback().  A connection has ten of those, for the server
 * and all extensions, and dies when they run out.
 */
extern void listen_to_relations(RelcacheCallbackFunction listener);

#endif
