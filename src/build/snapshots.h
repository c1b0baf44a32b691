/*
 * snapshots.h
 *	  Keeping the snapshots of a cube's lookups up to date.
 */
#ifndef CUBOID_BUILD_SNAPSHOTS_H
#define CUBOID_BUILD_SNAPSHOTS_H

#include "build/inventory.h"

extern void snapshots_define_setting(void);

/* An error if a lookup that needs a snapshot is too large for one. */
extern void snapshots_check_size(const Model *model);

/* The Inventories of the snapshots that are missing or stale, or of all with "force". */
extern List *snapshots_outdated(const Cube *cube, bool force);

/* Each is one step of the job.  Releases the inventories. */
extern void snapshots_rebuild(Job *job, List *outdated);

extern void snapshots_purge(const Cube *cube);

#endif
