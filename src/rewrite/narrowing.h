/*
 * narrowing.h
 *	  Putting a level's conditions in the forms by which the scan skips cells.
 */
#ifndef CUBOID_NARROWING_H
#define CUBOID_NARROWING_H

#include "rewrite/match.h"

/* For a translated level. */
extern void narrow_scan(Match *match);

/* For a finished one: the keys that its filtered tables have, if the scan has many more cells. */
extern void narrow_by_joins(Match *match, double cells);

#endif
