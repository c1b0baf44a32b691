/*
 * triggers.h
 *	  Creating and mending the triggers that watch a cube's sources.
 */
#ifndef CUBOID_TRIGGERS_H
#define CUBOID_TRIGGERS_H

#include "freshness/watch.h"

/*
 * Creates or mends what is missing, outdated or disabled.  For those tables alone it waits for open
 * writers and holds off new ones, so a snapshot taken afterwards misses no write without its mark.
 */
extern void triggers_install(const Cube *cube);

/* The rest is for early_triggers.c. */

typedef struct SourceWatch
{
	const Store *store;
	Watch watch;
	List *tables; /* the source, and then its partitions */
} SourceWatch;

/* One for each source that can be watched, in each of the cube's stores. */
extern List *source_watches(const Cube *cube);

/* The statements that would create them, as String nodes.  It checks the owner's privilege. */
extern List *missing_row_triggers(const SourceWatch *watched);

extern void trigger_create(Oid relid, const char *sql);

#endif
