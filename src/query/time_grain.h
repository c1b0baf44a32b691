/*
 * time_grain.h
 *	  How much of a timestamp an expression keeps, or needs.
 */
#ifndef CUBOID_TIME_GRAIN_H
#define CUBOID_TIME_GRAIN_H

#include "nodes/primnodes.h"

/* Each is made of whole ones of those before it. */
typedef enum TimeGrain
{
	GRAIN_NONE,
	GRAIN_MINUTE,
	GRAIN_HOUR,
	GRAIN_DAY,
	GRAIN_MONTH,
	GRAIN_QUARTER,
	GRAIN_YEAR
} TimeGrain;

/* The grain that date_trunc() or a cast to date cuts the timestamp *time to. */
extern TimeGrain grain_kept(const Expr *expression, Expr **time);

/* The coarsest grain that a call's argument *time could be cut to, with the same result. */
extern TimeGrain grain_needed(const Expr *call, Expr **time);

#endif
