/*
 * drafts.h
 *	  The algorithm "inmem": cubing a base cuboid slice by slice, in memory.
 */
#ifndef CUBOID_DRAFTS_H
#define CUBOID_DRAFTS_H

#include "build/job.h"
#include "lattice/graph.h"

/* A cuboid as the results for its slices, end to end.  With one slice that is the cuboid. */
typedef struct Draft
{
	ParkedRun run;
	int sorted_keys; /* it is in order by this many first keys */
	int64 slices;
} Draft;

/*
 * For each segment that is to have this algorithm, a draft for each node of its graph but the
 * first; for the others, NULL.
 */
extern Draft **drafts_make(Job *job, FileSet *files, List *segments, LatticeGraph *const *graphs,
						   const ParkedRun *bases);

/* The same for one segment, with a finished draft of each cuboid that "former" has stored. */
extern Draft **drafts_copy(Job *job, FileSet *files, const Segment *former,
						   const LatticeGraph *graph);

#endif
