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

/* Whether it calls a function that a user wrote, or checks a domain's constraints. */
extern bool runs_users_code(const void *expression);

/*
 * Whether it only compares columns with constants or with each other, by built-in operators, under
 * any AND, OR and NOT.  A build can compute that for rows which the query would never have tested.
 */
extern bool is_plain_test(const Expr *expression);

/* Whether it is more than sums and products, as a division is, and so may fail for some rows. */
extern bool may_need_guard(const void *expression);

/*
 * What a cube on these relations needs, so that the rewriter serves an aggregate that it
 * understands.  The aggregate has no FILTER.  With "frees_constants", the measures serve other
 * constants too where they can.
 */
extern Pieces aggregate_pieces(const Aggref *aggregate, Relids relations, bool frees_constants);

#endif
