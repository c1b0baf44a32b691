/*
 * ranges.h
 *	  Sets of positions, as lists of Ranges that ascend and do not touch.
 */
#ifndef CUBOID_RANGES_H
#define CUBOID_RANGES_H

#include "model/axis.h"

#define NULL_RANGE ((Range){NULL_POSITION, NULL_POSITION + 1})

/* Meets no range, and adds nothing to a hull. */
#define EMPTY_RANGE ((Range){END_POSITION, NULL_POSITION})

static inline bool
range_is_empty(Range range)
{
	return range.start >= range.end;
}

static inline bool
range_holds(Range outer, Range inner)
{
	return outer.start <= inner.start && inner.end <= outer.end;
}

static inline bool
range_meets(Range a, Range b)
{
	return a.start < b.end && b.start < a.end;
}

/* Empty if they do not meet. */
static inline Range
range_common(Range a, Range b)
{
	return (Range){Max(a.start, b.start), Min(a.end, b.end)};
}

/* The least range that holds both. */
static inline Range
range_hull(Range a, Range b)
{
	if (range_is_empty(a) || range_is_empty(b))
		return range_is_empty(a) ? b : a;
	return (Range){Min(a.start, b.start), Max(a.end, b.end)};
}

/* Appends a range unless it is empty, even if it touches the last. */
extern List *ranges_append(List *ranges, Range range);

/* Adds a range that starts no earlier than any in the set. */
extern List *ranges_extend(List *set, Range range);

/* Sorts any ranges by their starts, in place. */
extern List *ranges_sorted(List *ranges);

/* The set of what some ranges, which ascend by their starts, have of another. */
extern List *ranges_within(List *ranges, Range bounds);

/* Whether one of some ranges, which ascend and do not overlap, has the position. */
extern bool ranges_hold(List *ranges, int64 position);

extern Range *ranges_to_array(List *ranges);

/* For messages.  The axis may be NULL. */
extern char *range_show(const Axis *axis, Range range);

#endif
