/*
 * unit.h
 *	  Times as plain numbers, and the units that divide them.
 *
 * A time is microseconds since 2000 on some clock, whether it came from a timestamptz, a timestamp
 * or a date.  The infinities are the least and the greatest number.
 */
#ifndef CUBOID_UNIT_H
#define CUBOID_UNIT_H

#include "datatype/timestamp.h"
#include "nodes/primnodes.h"

/* Arithmetic is done only on these, from 4338 BC to about 97000, so that none can overflow. */
#define FIRST_TIME INT64CONST(-200000000000000000)
#define END_TIME INT64CONST(3000000000000000000)

static inline bool
time_is_ordinary(int64 time)
{
	return time >= FIRST_TIME && time < END_TIME;
}

/* Whether it is timestamptz, timestamp or date. */
extern bool type_is_time(Oid type);

/* A date that no timestamp can hold becomes the last finite time. */
extern int64 time_from_datum(Oid type, Datum value);

/* For a date, the first day that does not start before the time. */
extern Datum time_to_datum(Oid type, int64 time);

extern Const *make_time_const(Oid type, int64 time);

static inline int64
divide_down(int64 number, int64 divisor)
{
	return number / divisor - (number % divisor < 0);
}

/* Either so many microseconds, counted from "origin", or so many months, from a January. */
typedef struct Unit
{
	int64 width;
	int64 origin;
	int months;
} Unit;

#define FIXED_UNIT(microseconds) ((Unit){.width = (microseconds)})
#define DAY_UNIT FIXED_UNIT(USECS_PER_DAY)
#define MONTHS_UNIT(count) ((Unit){.months = (count)})

/* Units are numbered consecutively. */
extern int64 unit_number(const Unit *unit, int64 time);
extern int64 unit_start(const Unit *unit, int64 number);

/* The length of the shortest. */
static inline int64
unit_length(const Unit *unit)
{
	return unit->months > 0 ? 28 * USECS_PER_DAY * unit->months : unit->width;
}

/* Whether each starts at midnight. */
static inline bool
unit_has_whole_days(const Unit *unit)
{
	return unit->width % USECS_PER_DAY == 0 && unit->origin % USECS_PER_DAY == 0;
}

/* As timestamp + interval does it.  Sets *until to where the difference may next change. */
extern int64 time_add_months(int64 time, int64 months, int64 *until);

#endif
