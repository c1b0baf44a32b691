/*
 * shard_cubes.h
 *	  A distributed cube's work, done by an ordinary cube on each shard.
 *
 * The coordinator keeps the definition, the options and a log of jobs.  Each call first makes the
 * shards' cubes agree with these, so it repairs what a failure or a shard move has left undone.
 * Nodes commit by themselves; a missing or outdated shard cube costs time, and never an answer.
 */
#ifndef CUBOID_CITUS_SHARD_CUBES_H
#define CUBOID_CITUS_SHARD_CUBES_H

#include "catalog/cube.h"

/* Once, when the library is loaded. */
extern void shards_install(void);

/* For a distributed cube that is new or altered. */
extern void shards_define(const Cube *cube, bool is_new);

/* For any cube that is about to be dropped. */
extern void shards_drop(const Cube *cube);

/*
 * Calls cube_<kind>() on every shard with these further arguments, which are strings or NULL.
 * Returns the id of the coordinator's job, or 0 if no shard had anything to do.
 */
extern int64 shards_job(const Cube *cube, const char *kind, List *arguments);

/* Commits, so it needs a nonatomic SPI connection.  Returns the error that stopped it, or NULL. */
extern ErrorData *shards_maintain(int64 cube_id);

extern void shards_reset_workload(const Cube *cube);

/* An error if the cube is distributed, for a function that is about one stored cube. */
extern void shards_refuse(const Cube *cube, const char *function);

/* Runs for each shard the name of its cube between these two texts.  Returns the Commands. */
extern List *shards_run(const Cube *cube, List *hosts, const char *before, const char *after);

/* The Hosts.  An error unless this is the coordinator, and no node could wait for its locks. */
extern List *shards_hosts(const Cube *cube);

#endif
