/*
 * keep.h
 *	  The flat rows as a plain table, for those who ask to keep them.
 */
#ifndef CUBOID_KEEP_H
#define CUBOID_KEEP_H

#include "utils/snapshot.h"

#include "catalog/cube.h"

/* Replaces cuboid_data.<cube>_flat with a table of the rows of these ranges. */
extern void flat_table_keep(const Cube *cube, Snapshot snapshot, const Range *ranges, int count);

#endif
