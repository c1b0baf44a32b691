/*
 * scaled.h
 *	  Values of type numeric as integers times a power of ten.
 */
#ifndef CUBOID_SCALED_H
#define CUBOID_SCALED_H

#include "nodes/primnodes.h"

#define MAX_SCALE 16

/* The digits after the point that an expression's values will have; a guess if *varies. */
extern int expected_scale(const Expr *expression, bool *varies);

/*
 * The value times 10^scale, and the digits after the point that it displays.  False if it is not
 * finite, displays more than "scale" digits, or would reach "limit" in magnitude.
 */
extern bool numeric_to_scaled(Datum value, int scale, int64 limit, int64 *scaled, int *displayed);

/* The reverse.  The digits beyond "displayed" must be zero. */
extern Datum numeric_from_scaled(int128 scaled, int scale, int displayed);

#endif
