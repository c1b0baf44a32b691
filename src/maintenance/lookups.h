/*
 * lookups.h
 *	  Keeping a cube's stored lookups, which SQL calls its snapshots, up to date.
 */
#ifndef CUBOID_MAINTENANCE_LOOKUPS_H
#define CUBOID_MAINTENANCE_LOOKUPS_H

#include "maintenance/inventory.h"

extern void stored_lookups_define_setting(void);

/* An error if a lookup that is to be stored is too large. */
extern void stored_lookups_check_size(const Model *model);

/* The Inventories of the stored lookups that are missing or stale, or of all with "force". */
extern List *stored_lookups_outdated(const Cube *cube, bool force);

/* Each is one step of the job.  Releases the inventories. */
extern void stored_lookups_rebuild(Job *job, List *outdated);

extern void stored_lookups_purge(const Cube *cube);

#endif
