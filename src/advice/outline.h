/*
 * outline.h
 *	  A cube's lattice with the size of each cuboid, for people to look at.
 */
#ifndef CUBOID_OUTLINE_H
#define CUBOID_OUTLINE_H

#include "catalog/cube.h"
#include "lattice/graph.h"

typedef struct CuboidSize
{
	int64 cells;
	int64 bytes;
	int64 hits;
} CuboidSize;

/* The graph is NULL if there are no cuboids. */
typedef struct Outline
{
	LatticeGraph *graph;
	CuboidSize *sizes; /* like the graph's nodes */
} Outline;

/* The sizes start at 0. */
extern Outline outline_create(const CuboidId *cuboids, int count);

/* Makes each node's parent the direct one with the fewest cells, as a build does. */
extern void outline_choose_parents(Outline *outline);

/* What is stored, summed over the segments, and how often it was read. */
extern Outline outline_stored(const Cube *cube);

/* In Graphviz's language. */
extern char *outline_draw(const Outline *outline, const Cube *cube);

#endif
