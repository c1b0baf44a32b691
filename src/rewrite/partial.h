/*
 * partial.h
 *	  What an aggregate's input amounts to over the source rows that one row of the scan stands for.
 */
#ifndef CUBOID_PARTIAL_H
#define CUBOID_PARTIAL_H

#include "rewrite/match.h"
#include "rewrite/split.h"

/*
 * For a prepared input; NULL if it does not follow from what is stored.  The value is null where
 * no row counts.  "order" is an extreme's sort operator.
 */
extern Expr *partial_value(Match *match, Summary summary, Oid order, Expr *input);

/* The same, as the state of a sketch of this kind and parameter. */
extern Expr *partial_sketch(Match *match, const MeasureKind *kind, Oid parameter, Expr *input);

/* How many source rows that is. */
extern Expr *partial_rows(Match *match);

#endif
