/*
 * workload.h
 *	  What queries have asked of each cube.  Recording writes to no table and keeps no constant.
 */
#ifndef CUBOID_WORKLOAD_H
#define CUBOID_WORKLOAD_H

#include "catalog/cube.h"

#define MAX_REASON_BYTES 160

/* Compared as bytes. */
typedef struct UsageKey
{
	Oid database;
	Oid definition; /* tells the cube from one of the same id in an earlier installation */
	int64 cube;
	uint64 format;
	CuboidId asked;
	CuboidId read;
	char reason[MAX_REASON_BYTES]; /* empty for a hit */
} UsageKey;

typedef struct Usage
{
	UsageKey key;
	int64 count;
	int64 cells;
	TimestampTz latest;
} Usage;

/* Asks for shared memory if the library is being preloaded.  Otherwise a backend keeps its own. */
extern void workload_install(void);

extern void workload_record_hit(const Cube *cube, CuboidId asked, CuboidId read, int64 cells);
extern void workload_record_miss(const Cube *cube, const char *reason);

/* Copies of the Usages of a cube as it now is. */
extern List *workload_of(const Cube *cube);
extern void workload_reset(const Cube *cube);

/* Gives a cube the Usages of the one that it replaces. */
extern void workload_inherit(const Cube *old, const Cube *new);

/* Those of the cuboid's dimensions that the new model has too, under the same names. */
extern CuboidId cuboid_in_successor(CuboidId cuboid, const Model *old, const Model *new);

static inline bool
usage_is_hit(const Usage *usage)
{
	return usage->key.reason[0] == '\0';
}

#endif
