/*
 * position.h
 *	  Positions on a cube's axis, and ranges and lengths of them.
 */
#ifndef CUBOID_POSITION_H
#define CUBOID_POSITION_H

#include "datatype/timestamp.h"

#define NULL_POSITION PG_INT64_MIN

/* No row has this position. */
#define END_POSITION PG_INT64_MAX

/* Half open.  One that starts at NULL_POSITION includes the NULLs. */
typedef struct Range
{
	int64 start;
	int64 end;
} Range;

#define WHOLE_RANGE ((Range){NULL_POSITION, END_POSITION})

#define MINUTES_PER_DAY 1440

typedef struct Axis Axis;

/* A length: an interval on an axis of time, and a number on any other. */
typedef struct AxisSpan
{
	Interval interval;
	int64 number;
} AxisSpan;

#endif
