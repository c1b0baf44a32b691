/*
 * layer_work.h
 *	  Computing the cuboids of one layer from their parents, with workers.
 */
#ifndef CUBOID_LAYER_WORK_H
#define CUBOID_LAYER_WORK_H

#include "cubing/derive.h"
#include "materialize/cuboid_plan.h"

typedef struct CuboidNode
{
	Segment *segment;
	const SegmentPlan *plan;
	StoredCuboid *stored;
	const LatticeNode *lattice;
	struct CuboidNode *siblings; /* the nodes of its segment, in the order of their graph */
	struct CuboidNode *parent;	 /* the smallest so far */
	int users; /* unbuilt cuboids whose parent it is, and one until it is stored */

	bool is_stored; /* already; it may then have no run */
	bool in_array;
	DerivingCost cost;
	ParkedRun run;
} CuboidNode;

typedef struct LayerWork LayerWork;

/* The parents have their runs.  Chooses the algorithm for each node, and reorders the list. */
extern LayerWork *layer_work_start(Job *job, FileSet *files, List *nodes);

/* Gives the nodes their runs, and returns how many workers ran. */
extern int layer_work_finish(LayerWork *work);

#endif
