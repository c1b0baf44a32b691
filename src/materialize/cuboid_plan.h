/*
 * cuboid_plan.h
 *	  Choosing the cuboids of segments whose base cuboids are computed, and surveying their keys.
 */
#ifndef CUBOID_CUBOID_PLAN_H
#define CUBOID_CUBOID_PLAN_H

#include "cubing/survey.h"
#include "job/job.h"
#include "lattice/graph.h"

typedef struct SegmentPlan
{
	LatticeGraph *graph;
	const Survey *survey; /* without witnesses; NULL if no cuboid is to be in an array */
	ParkedSpool parked_survey;
} SegmentPlan;

typedef struct Planning Planning;

/*
 * For segments that have rows.  Workers begin, if there is enough to do for them besides the
 * "meanwhile" cells that the leader is about to store.
 */
extern Planning *planning_start(Job *job, FileSet *files, List *segments, const ParkedRun *bases,
								int64 meanwhile);

/* One for each segment. */
extern SegmentPlan *planning_finish(Planning *planning);

#endif
