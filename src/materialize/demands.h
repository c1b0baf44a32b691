/*
 * demands.h
 *	  The queries that a cube was last optimized for, which every later build plans by.
 */
#ifndef CUBOID_DEMANDS_H
#define CUBOID_DEMANDS_H

#include "utils/snapshot.h"

#include "catalog/cube.h"
#include "selection/demand.h"

#define MAX_OBSERVED_DEMANDS 256

/* Replaces them.  No two have the same cuboid. */
extern void demands_store(const Store *store, const Demand *demands, int count);

/* Fills in at most MAX_OBSERVED_DEMANDS, and returns how many. */
extern int demands_read(const Store *store, Snapshot snapshot, Demand *demands);

#endif
