/*
 * restoring.h
 *	  Keeping the worker away from a cube that is being restored.
 *
 * A restore brings back a cube's rows, cells, sequences and triggers in many transactions.  A
 * build in between would collide with those still to come.
 */
#ifndef CUBOID_RESTORING_H
#define CUBOID_RESTORING_H

#include "catalog/cube.h"

/* Whether pg_restore is connected to this database.  With several jobs it keeps to no order. */
extern bool restore_is_running(void);

/* An error unless the cube has its triggers, which any other restore brings back last. */
extern void require_restored(const Cube *cube);

#endif
