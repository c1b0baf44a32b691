/*
 * axis_calendar.h
 *	  Arithmetic on positions, and bounds and lengths as text.
 */
#ifndef CUBOID_AXIS_CALENDAR_H
#define CUBOID_AXIS_CALENDAR_H

#include "model/position.h"

/* Bounds and lengths as people write and read them. */
extern int64 axis_parse(const Axis *axis, const char *bound);
extern char *axis_show(const Axis *axis, int64 position);
extern Interval *interval_parse(const char *text, const char *what);
extern AxisSpan *axis_parse_span(const Axis *axis, const char *text, const char *what);

/*
 * Calendar arithmetic.  NULL_POSITION and END_POSITION stay what they are, and other results are
 * kept from NULL_POSITION + 1 to END_POSITION, so nothing overflows.
 */

/* A negative "times" subtracts. */
extern int64 axis_add(const Axis *axis, int64 position, const AxisSpan *span, int64 times);

/* Down to a multiple of the span.  Months count from a January, and days from a Monday. */
extern int64 axis_floor(const Axis *axis, int64 position, const AxisSpan *span);

/* Spans on an axis of time: axis_floor(axis, position, MONTHS(12)) is the start of a year. */
#define DAYS(count) (&(AxisSpan){.interval = {.day = (count)}})
#define MONTHS(count) (&(AxisSpan){.interval = {.month = (count)}})

/* On an axis of time, in UTC.  What lies outside the years 1 to 9999 is an infinity. */
extern int64 timestamp_to_position(Timestamp timestamp);

/* Up to a multiple of the axis's step. */
extern int64 axis_step_up(const Axis *axis, int64 position);

#endif
