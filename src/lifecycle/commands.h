/*
 * commands.h
 *	  What a cube's owner can ask to be done with its segments, here or on the shards.
 *
 * Each checks that the current user owns the cube, and waits for its other jobs.  Those that
 * return a number return the id of their job, or 0 if there was nothing to do.
 */
#ifndef CUBOID_COMMANDS_H
#define CUBOID_COMMANDS_H

#include "catalog/cube.h"

/* A range as the user wrote it.  NULL leaves that side open. */
typedef struct Bounds
{
	char *start;
	char *end;
} Bounds;

extern int64 command_build(const char *name, Bounds bounds, bool force);
extern int64 command_merge(const char *name, Bounds bounds);
extern int64 command_purge(const char *name, Bounds bounds);
extern int64 command_optimize(const char *name);

/*
 * With no name, for each cube of the current user.  It commits as it goes, and so refuses to run
 * in an "atomic" context.
 */
extern void command_maintain(const char *name, bool atomic);

/* Returns how many flat rows have come and gone. */
extern int64 command_fold(const char *name);

#endif
