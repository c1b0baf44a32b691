/*
 * triggers.h
 *	  The triggers that watch a cube's sources.
 */
#ifndef CUBOID_TRIGGERS_H
#define CUBOID_TRIGGERS_H

#include "catalog/cube.h"

/*
 * Creates or mends what is missing, outdated or disabled.  For those tables alone it waits for open
 * writers and holds off new ones, so a snapshot taken afterwards misses no write without its mark.
 */
extern void triggers_install(const Cube *cube);

/* Drops the triggers and marks of a Store, which may be gone.  Locks their tables exclusively. */
extern void triggers_remove(int64 cube_id);

#endif
