/*
 * layers.h
 *	  The cuboids of segments, from their base cuboids down.
 */
#ifndef CUBOID_LAYERS_H
#define CUBOID_LAYERS_H

#include "job/job.h"

/* Chooses, computes and stores the cuboids of segments that have rows, and discards the bases. */
extern void layers_build(Job *job, FileSet *files, List *segments, const ParkedRun *bases);

/*
 * The same for a segment that has the rows and key order of a former one, and takes its id.  The
 * cuboids that are chosen again stay where they are, and the others are deleted.
 */
extern void layers_plan_again(Job *job, Segment *segment, const Segment *former);

/*
 * An error, before any work, if the options ask for more cuboids than these Segments have and
 * memory holds.
 */
extern void layers_require_memory(const Store *store, List *segments);

#endif
