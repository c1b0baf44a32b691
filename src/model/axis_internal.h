/*
 * axis_internal.h
 *	  What axis.c, axis_calendar.c and axis_condition.c share.
 */
#ifndef CUBOID_AXIS_INTERNAL_H
#define CUBOID_AXIS_INTERNAL_H

#include "nodes/pg_list.h"

#include "model/axis_format.h"
#include "model/position.h"

/* Minutes from 2000-01-01 to the start of the year 1, and to the end of 9999. */
#define FIRST_MINUTE (INT64CONST(-730119) * MINUTES_PER_DAY)
#define END_MINUTE (INT64CONST(2921940) * MINUTES_PER_DAY)

struct Axis
{
	List *columns;
	Oid type; /* of the first column, below any domain */
	Oid collation;
	bool is_time;
	const char *format_text;
	DateFormat *format;

	/*
	 * The positions of the first column are the multiples of "step" from "first" to "last", which
	 * also take the values beyond them.
	 */
	AxisSpan step;
	int64 first;
	int64 last;
};

static inline int64
round_down(int64 number, int64 unit)
{
	int64 rest = number % unit;

	return number - (rest < 0 ? rest + unit : rest);
}

#endif
