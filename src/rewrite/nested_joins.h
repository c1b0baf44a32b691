/*
 * nested_joins.h
 *	  Taking apart an inner join on the nullable side of a left join.
 */
#ifndef CUBOID_NESTED_JOINS_H
#define CUBOID_NESTED_JOINS_H

#include "rewrite/match.h"

/* In match->join, once it is reduced.  What cannot be taken apart stays one item. */
extern void open_nested_joins(Match *match);

#endif
