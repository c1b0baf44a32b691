/*
 * pieces.h
 *	  What a cube must store for an aggregate.
 */
#ifndef CUBOID_PIECES_H
#define CUBOID_PIECES_H

#include "nodes/pathnodes.h"

typedef struct Pieces
{
	List *measures; /* aggregates */
	List *rest;		/* expressions whose columns must be dimensions */
} Pieces;

/* Whether a build could compute it from these relations. */
extern bool is_storable(const void *expression, Relids relations);

/*
 * What a cube on these relations needs, so that the rewriter serves an aggregate that it
 * understands.  The aggregate has no FILTER.
 */
extern Pieces aggregate_pieces(const Aggref *aggregate, Relids relations);

#endif
