/*
 * narrowing.h
 *	  Putting a level's conditions in the forms by which the scan skips cells.
 */
#ifndef CUBOID_NARROWING_H
#define CUBOID_NARROWING_H

#include "rewrite/match.h"

/* For a translated level. */
extern void narrow_scan(Match *match);

#endif
