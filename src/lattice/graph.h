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
	int layer;	/* edges on the longest chain down to here */
	int parent; /* position of the narrowest direct parent, then the lowest; -1 without one */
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

/* The direct children, descending, of one cuboid, which need not be among the others. */
extern CuboidId *lattice_children(CuboidId parent, const CuboidId *cuboids, int count,
								  int *child_count);

#endif
