/*
 * layers.h
 *	  The cuboids of segments, from their base cuboids down.
 */
#ifndef CUBOID_LAYERS_H
#define CUBOID_LAYERS_H

#include "job/job.h"

/*
 * Chooses, computes and stores the cuboids of those that have rows, and discards the bases.  A lone
 * segment may have a "former" one, of the same rows and key order, whose cuboids are then copied.
 */
extern void layers_build(Job *job, FileSet *files, List *segments, const ParkedRun *bases,
						 const Segment *former);

/*
 * An error, before any work, if the options ask for more cuboids than these Segments have and
 * memory holds.
 */
extern void layers_require_memory(const Store *store, List *segments);

/* Fills in the bits that each key of one of the segment's cuboids needs; returns their number. */
extern int cuboid_key_bits(const Segment *segment, CuboidId cuboid, uint8 *bits);

#endif
