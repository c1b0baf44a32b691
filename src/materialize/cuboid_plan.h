/*
 * cuboid_plan.h
 *	  Choosing the cuboids of segments whose base cuboids are computed.
 */
#ifndef CUBOID_CUBOID_PLAN_H
#define CUBOID_CUBOID_PLAN_H

#include "job/job.h"
#include "lattice/graph.h"

/* A graph for each segment; NULL for one without rows. */
extern LatticeGraph **plan_cuboids(Job *job, FileSet *files, List *segments,
								   const ParkedRun *bases);

#endif
