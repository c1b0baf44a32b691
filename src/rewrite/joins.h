/*
 * joins.h
 *	  Finding a model's joins and its filter in a query.
 */
#ifndef CUBOID_JOINS_H
#define CUBOID_JOINS_H

#include "rewrite/match.h"

/*
 * Absorbs the fact table, and each lookup that the query joins as the model does and that is not
 * excluded.  Removes those lookups, and the conditions that the cube's rows meet anyway, from
 * match->join.
 */
extern bool absorb_joins(Match *match, JoinItem *fact, SourceSet excluded);

#endif
