/*
 * ranges.c
 *	  Sets of positions, as lists of Ranges that ascend and do not touch.
 */
#include "postgres.h"

#include "base/compat.h"
#include "model/ranges.h"

List *
ranges_append(List *ranges, Range range)
{
	if (range.start >= range.end)
		return ranges;

	Range *copy = palloc(sizeof(Range));

	*copy = range;
	return lappend(ranges, copy);
}

List *
ranges_extend(List *set, Range range)
{
	Range *last = set != NIL ? llast(set) : NULL;

	if (last == NULL || last->end < range.start)
		return ranges_append(set, range);
	last->end = Max(last->end, range.end);
	return set;
}

static int
by_start(const ListCell *a, const ListCell *b)
{
	int64 first = ((const Range *) lfirst(a))->start;
	int64 second = ((const Range *) lfirst(b))->start;

	return (first > second) - (first < second);
}

List *
ranges_sorted(List *ranges)
{
	list_sort(ranges, by_start);
	return ranges;
}

List *
ranges_within(List *ranges, Range bounds)
{
	List *set = NIL;

	foreach_ptr(Range, range, ranges)
		if (range_meets(*range, bounds))
			set = ranges_extend(set, range_common(*range, bounds));
	return set;
}

bool
ranges_hold(List *ranges, int64 position)
{
	int low = 0;

	for (int high = list_length(ranges); low < high;)
	{
		int middle = low + (high - low) / 2;

		if (((const Range *) list_nth(ranges, middle))->end <= position)
			low = middle + 1;
		else
			high = middle;
	}
	return low < list_length(ranges) && ((const Range *) list_nth(ranges, low))->start <= position;
}

Range *
ranges_to_array(List *ranges)
{
	Range *array = palloc(list_length(ranges) * sizeof(Range));

	for (int i = 0; i < list_length(ranges); i++)
		array[i] = *(Range *) list_nth(ranges, i);
	return array;
}

char *
range_show(const Axis *axis, Range range)
{
	if (axis == NULL)
		return "[,)";
	if (range_holds(NULL_RANGE, range))
		return "NULL";
	return psprintf("[%s,%s)", range.start > NULL_RANGE.end ? axis_show(axis, range.start) : "",
					range.end < END_POSITION ? axis_show(axis, range.end) : "");
}
