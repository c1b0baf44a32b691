/*
 * in_memory.h
 *	  All cuboids of a slice of cells at once.
 */
#ifndef CUBOID_IN_MEMORY_H
#define CUBOID_IN_MEMORY_H

#include "cubing/derive.h"
#include "lattice/graph.h"

/*
 * The slice is part of the graph's first cuboid, and "keys" says which of its keys each node has.
 * Returns the cells of each node, which go with the current memory context.
 */
extern Cells *cube_slice(const Cells *slice, const LatticeGraph *graph, const KeySet *keys);

#endif
