/*
 * layers.h
 *	  The cuboids of a segment, from its base cuboid down.
 */
#ifndef CUBOID_LAYERS_H
#define CUBOID_LAYERS_H

#include "build/job.h"

/* Chooses, computes and stores them, and sets segment->cuboids.  Closes the run. */
extern void layers_build(Job *job, Segment *segment, Run *base);

#endif
