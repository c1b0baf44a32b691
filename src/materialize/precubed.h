/*
 * precubed.h
 *	  The algorithm "inmem": cubing a base cuboid slice by slice, in memory.
 */
#ifndef CUBOID_PRECUBED_H
#define CUBOID_PRECUBED_H

#include "job/job.h"
#include "lattice/graph.h"

/* A cuboid as the results for its slices, end to end.  With one slice that is the cuboid. */
typedef struct Precubed
{
	ParkedRun run;
	int sorted_keys; /* it is in order by this many first keys */
	int64 slices;
} Precubed;

/*
 * For each segment that is to have this algorithm, a Precubed for each node of its graph but the
 * first; for the others, NULL.
 */
extern Precubed **precube_in_memory(Job *job, FileSet *files, List *segments,
									LatticeGraph *const *graphs, const ParkedRun *bases);

/* The same for one segment, finished, for each cuboid that "former" has stored. */
extern Precubed **precube_from_stored(Job *job, FileSet *files, const Segment *former,
									  const LatticeGraph *graph);

#endif
