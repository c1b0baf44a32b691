/*
 * shard_definition.h
 *	  A cube's definition, for one shard of its fact table.
 */
#ifndef CUBOID_CITUS_SHARD_DEFINITION_H
#define CUBOID_CITUS_SHARD_DEFINITION_H

#include "catalog/cube.h"

/* A shard's cube is named <cube>#<shard>. */
#define SHARD_SEPARATOR '#'

static inline char *
shard_cube_name(const char *cube, const char *shard)
{
	return psprintf("%s%c%s", cube, SHARD_SEPARATOR, shard);
}

/* A SELECT for each of the shard ids, in which every table is the shard that goes with that one. */
extern List *shard_definitions(const Cube *cube, List *shards);

#endif
