/*
 * merge_policy.c
 *	  Which segments to merge without being asked.
 */
#include "postgres.h"

#include "base/compat.h"
#include "maintenance/cutter.h"
#include "maintenance/merge_policy.h"
#include "model/ranges.h"

/* A merge costs as much as its largest part, so by default a few are left to gather. */
#define DEFAULT_MERGE_PARTS 4

/* The segments that may be merged, in lists that have no holes. */
static List *
mergeable_stretches(const Inventory *inventory, int64 limit)
{
	List *stretches = NIL;
	int64 reached = NULL_POSITION;

	for (int i = 0; i < list_length(inventory->segments); i++)
	{
		Segment *segment = list_nth(inventory->segments, i);

		if (inventory_is_stale(inventory, i) || segment->range.start <= NULL_RANGE.end ||
			segment->range.end > limit)
			continue;
		if (stretches == NIL || segment->range.start != reached)
			stretches = lappend(stretches, NIL);
		llast(stretches) = lappend(llast(stretches), segment);
		reached = segment->range.end;
	}
	return stretches;
}

/* Kylin's rule: the oldest segments that are each shorter than the span, and together reach it. */
static List *
run_of_span(const Axis *axis, List *stretch, const AxisSpan *span)
{
	for (int first = 0; first < list_length(stretch); first++)
	{
		const Segment *oldest = list_nth(stretch, first);
		int64 goal = axis_add(axis, oldest->range.start, span, 1);
		List *run = NIL;

		for (int i = first; i < list_length(stretch) && !oldest->is_gap; i++)
		{
			Segment *segment = list_nth(stretch, i);

			if (segment->range.end > axis_add(axis, segment->range.start, span, 1))
				break;
			run = lappend(run, segment);
			if (segment->range.end < goal)
				continue;
			if (list_length(run) > 1)
				return run;
			break;
		}
	}
	return NIL;
}

/* The oldest segments that a build would have made one of, if there are enough of them. */
static List *
run_of_tier(const Cutter *cutter, List *stretch)
{
	Density *parts = palloc(list_length(stretch) * sizeof(Density));
	int count = 0;

	foreach_ptr(Segment, segment, stretch)
		if (segment->rows > 0)
			parts[count++] = (Density){segment->range, segment->rows};
	for (int first = 0, taken; first < count; first += taken)
	{
		taken = cutter_group(cutter, parts + first, count - first);
		if (taken >= DEFAULT_MERGE_PARTS)
			return segments_within(
				stretch, (Range){parts[first].range.start, parts[first + taken - 1].range.end});
	}
	return NIL;
}

static List *
candidates_by_spans(const Inventory *inventory, const Cutter *cutter)
{
	const CubeOptions *options = cutter->options;
	List *stretches = mergeable_stretches(inventory, Min(cutter->settled, END_POSITION - 1));
	List *run = NIL;

	for (int i = list_length(options->auto_merge) - 1; i >= 0; i--)
		foreach_ptr(List, stretch, stretches)
			if ((run = run_of_span(options->axis, stretch, list_nth(options->auto_merge, i))) !=
				NIL)
				return run;
	return NIL;
}

/* The segment of the newest row is likely to be written to again, so it stays alone. */
static List *
candidates_by_tiers(const Inventory *inventory, const Cutter *cutter)
{
	List *run = NIL;

	foreach_ptr(List, stretch,
				mergeable_stretches(inventory, Min(cutter->settled, END_POSITION - 1)))
	{
		List *past = segments_within(stretch, (Range){NULL_POSITION, cutter->future - 1});
		List *ahead = segments_within(stretch, (Range){cutter->future, END_POSITION});

		if ((run = run_of_tier(cutter, past)) != NIL || (run = run_of_tier(cutter, ahead)) != NIL)
			break;
	}
	return run;
}

List *
merge_candidates(const Inventory *inventory)
{
	const Model *model = inventory->store->model;
	Cutter cutter = cutter_create(model, inventory->segments, NULL, 0);

	return model->options.auto_merge_given ? candidates_by_spans(inventory, &cutter)
										   : candidates_by_tiers(inventory, &cutter);
}
