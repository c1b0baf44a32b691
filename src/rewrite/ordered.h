/*
 * ordered.h
 *	  Aggregates that sort their input, over the scan's rows: percentiles and first values.
 */
#ifndef CUBOID_ORDERED_H
#define CUBOID_ORDERED_H

#include "model/aggregates.h"
#include "rewrite/match.h"

/* The call's input is prepared.  Each returns NULL if it does not follow from what is stored. */
extern Expr *weighted_percentile(Match *match, const Aggref *aggregate, const AggregateCall *call);

/* The array_agg() over the first row of each part of a group, which has the same first element. */
extern Expr *first_rows(Match *match, const Aggref *aggregate, const AggregateCall *call);

#endif
