/*
 * late.h
 *	  Decoding a dimension only for the groups that a LIMIT lets through.
 */
#ifndef CUBOID_LATE_H
#define CUBOID_LATE_H

#include "rewrite/match.h"
#include "scan/coverage.h"

/* Changes the rewritten query, where that pays, and never its result. */
extern void decode_late(Match *match, const Coverage *coverage);

#endif
