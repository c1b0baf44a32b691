/*
 * times.h
 *	  Whether the levels of a time can serve what a query makes of it.
 *
 * A time that the cube has in levels becomes a column of the scan, which gives one example of each
 * period.  That is sound only if the scan is told of every expression that reads the column.
 */
#ifndef CUBOID_TIMES_H
#define CUBOID_TIMES_H

#include "rewrite/match.h"

/* False, with the reason recorded, if a translated expression needs more than the levels keep. */
extern bool times_suffice(Match *match, Node *translated);

/* Sets match->time_uses, once the level is translated.  False, with the reason, if it cannot. */
extern bool collect_time_uses(Match *match);

/* The uses within conditions that the planner has processed, which have no subplan. */
extern List *time_uses_within(const Match *match, List *conditions);

#endif
