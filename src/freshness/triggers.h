/*
 * triggers.h
 *	  The triggers that watch a cube's sources.
 */
#ifndef CUBOID_TRIGGERS_H
#define CUBOID_TRIGGERS_H

#include "catalog/cube.h"

/* Creates or mends what is missing, outdated or disabled.  Takes no lock that it does not need. */
extern void triggers_install(const Cube *cube);

/* Drops the triggers and the marks of a cube, which may be broken or gone. */
extern void triggers_remove(int64 cube_id);

#endif
