/*
 * axis.h
 *	  The partition column of a fact table, as a line of integer positions.
 *
 * Every row has exactly one position, whatever the settings of whoever writes or reads it, and
 * axis_condition() selects exactly the rows of a range.  Time is counted in minutes, and an
 * increasing integer is its own position.  A NULL has a position to itself, below all others.
 */
#ifndef CUBOID_AXIS_H
#define CUBOID_AXIS_H

#include "datatype/timestamp.h"
#include "nodes/primnodes.h"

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

#define MAX_AXIS_COLUMNS 2

typedef struct Axis Axis;

/* A length: an interval on an axis of time, and a number on any other. */
typedef struct AxisSpan
{
	Interval interval;
	int64 number;
} AxisSpan;

/* One column of the fact table, or a date and a time column, as Vars.  "format" may be NULL. */
extern Axis *axis_create(List *columns, const char *format);
extern List *axis_columns(const Axis *axis);
extern bool axis_is_time(const Axis *axis);

/* The format in effect, or "" if the column needs none. */
extern const char *axis_format(const Axis *axis);

/* The values are those of axis_columns().  Never an error, since writers call it. */
extern int64 axis_position(const Axis *axis, const Datum *values, const bool *nulls);

/* An immutable test of the columns that indexes and partition pruning can use; NULL for all. */
extern Expr *axis_condition(const Axis *axis, Range range);

/* Covers the rows whose first column is at least "lower" and below, or at most, "upper". */
extern Range axis_cover(const Axis *axis, Datum lower, Datum upper, bool upper_included);

/* Bounds and lengths as people write and read them. */
extern int64 axis_parse(const Axis *axis, const char *bound);
extern char *axis_show(const Axis *axis, int64 position);
extern AxisSpan *axis_parse_span(const Axis *axis, const char *text, const char *what);

/*
 * Calendar arithmetic.  NULL_POSITION and END_POSITION stay what they are, and other results are
 * kept from NULL_POSITION + 1 to END_POSITION, so nothing overflows.
 */
#define MINUTES_PER_DAY 1440

/* A negative "times" subtracts. */
extern int64 axis_add(const Axis *axis, int64 position, const AxisSpan *span, int64 times);

/* Down to a multiple of the span.  Months count from a January, and days from a Monday. */
extern int64 axis_floor(const Axis *axis, int64 position, const AxisSpan *span);

/* Spans on an axis of time: axis_floor(axis, position, MONTHS(12)) is the start of a year. */
#define DAYS(count) (&(AxisSpan){.interval = {.day = (count)}})
#define MONTHS(count) (&(AxisSpan){.interval = {.month = (count)}})

/* On an axis of time, in UTC.  What lies outside the years 1 to 9999 is an infinity. */
extern int64 timestamp_to_position(Timestamp timestamp);

#endif
