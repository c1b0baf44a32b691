/*
 * axis_internal.h
 *	  What the files behind axis.h share.
 */
#ifndef CUBOID_AXIS_INTERNAL_H
#define CUBOID_AXIS_INTERNAL_H

#include "model/axis.h"
#include "model/axis_format.h"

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

/* Up to a multiple of the axis's step. */
extern int64 axis_step_up(const Axis *axis, int64 position);

/* The least value of the first column at a position that it can have.  Integers are bigints. */
extern Const *axis_value_at(const Axis *axis, int64 position);

#endif
