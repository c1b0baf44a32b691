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

/* For an aggregate that cubes understand, without a FILTER. */
extern Pieces aggregate_pieces(const Aggref *aggregate, Relids relations);

#endif
