/*
 * recommend.h
 *	  Cubes for a list of queries.
 */
#ifndef CUBOID_RECOMMEND_H
#define CUBOID_RECOMMEND_H

#include "nodes/pg_list.h"

/* Takes texts, of which some may be NULL, and returns those of cube_create() calls. */
extern List *cubes_recommended(List *queries);

#endif
