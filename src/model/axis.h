/*
 * axis.h
 *	  The partition column of a cube, as a line of integer positions.
 *
 * Every row has exactly one position, whatever the settings of whoever writes or reads it, and
 * axis_condition() selects exactly the rows of a range.  Time is counted in minutes, and an
 * increasing integer is its own position.  A NULL has a position to itself, below all others.
 */
#ifndef CUBOID_AXIS_H
#define CUBOID_AXIS_H

#include "nodes/primnodes.h"

#include "model/axis_calendar.h"

#define MAX_AXIS_COLUMNS 2

/* One column of a source, or a date and a time column, as Vars.  "format" may be NULL. */
extern Axis *axis_create(List *columns, const char *format);
extern List *axis_columns(const Axis *axis);
extern bool axis_is_time(const Axis *axis);

/* The format in effect, or "" if the column needs none. */
extern const char *axis_format(const Axis *axis);

/* The values are those of axis_columns().  Never an error, since writers call it. */
extern int64 axis_position(const Axis *axis, const Datum *values, const bool *nulls);

/* The least value of the first column at a position that it can have.  Integers are bigints. */
extern Const *axis_value_at(const Axis *axis, int64 position);

/* Covers the rows whose first column is at least "lower" and below, or at most, "upper". */
extern Range axis_cover(const Axis *axis, Datum lower, Datum upper, bool upper_included);

/* For one column of a time type: a range of times, as in calendar/unit.h, that covers the rows. */
extern Range axis_times(const Axis *axis, Range range);

/* 1 unless the axis, which may be NULL, is of time, and the range has both its ends. */
extern double days_within(const Axis *axis, Range range);

#endif
