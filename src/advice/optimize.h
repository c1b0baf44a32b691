/*
 * optimize.h
 *	  Choosing a cube's cuboids again, for the queries that it has met.
 */
#ifndef CUBOID_OPTIMIZE_H
#define CUBOID_OPTIMIZE_H

#include "catalog/cube.h"

/* The caller holds cube_lock_for_jobs() and is the owner.  Returns the job's id, or 0. */
extern int64 cube_optimize(const Cube *cube);

#endif
