/*
 * rollup.h
 *	  An aggregate over source rows, as aggregates over the scan's rows.
 */
#ifndef CUBOID_ROLLUP_H
#define CUBOID_ROLLUP_H

#include "rewrite/match.h"

/* Whether it is an aggregate of this query level, or the first element of one that sorts. */
extern bool is_rolled_up(const Node *node);

/* It has the same type, value and digits.  NULL, with the reason recorded, if there is none. */
extern Expr *roll_up(Match *match, const Node *node);

#endif
