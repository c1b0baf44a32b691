/*
 * unwatch.h
 *	  Dropping triggers and marks, without holding up any reader or writer.
 *
 * A writer may go on firing a dropped trigger until its transaction ends.  What it leaves behind
 * belongs to no cube, and is swept up later.
 */
#ifndef CUBOID_UNWATCH_H
#define CUBOID_UNWATCH_H

#include "nodes/pg_list.h"

/* These WatchTriggers, and their clones.  The caller holds the cube's lock for jobs. */
extern void triggers_drop(List *triggers);

/* All the triggers and marks of a Store, which may be gone. */
extern void triggers_remove(int64 store_id);

/* Those of all cubes that neither exist nor are being made. */
extern void triggers_sweep(void);
extern void marks_sweep(void);

#endif
