/*
 * graph.h
 *	  The subset order within a set of cuboids.
 */
#ifndef CUBOID_GRAPH_H
#define CUBOID_GRAPH_H

#include "lattice/cuboid_id.h"

typedef struct LatticeNode
{
	CuboidId cuboid;
	int layer; /* edges on the longest chain down to here */
	int child_count;
	int *children; /* positions of the direct children, by descending id */
} LatticeNode;

typedef struct LatticeGraph
{
	int count;
	int depth;			/* the largest layer */
	LatticeNode *nodes; /* by descending id, so a superset comes before its subsets */
} LatticeGraph;

/* The cuboids may come in any order, and may repeat. */
extern LatticeGraph *lattice_graph(const CuboidId *cuboids, int count);

#endif
