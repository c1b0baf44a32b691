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

	foreach_ptr(Segment, segment, inventory->segments)
	{
		if (inventory_is_stale(inventory, segment) || segment->range.start <= NULL_RANGE.end ||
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
runs_of_span(const Axis *axis, List *stretch, const AxisSpan *span)
{
	List *runs = NIL;
	List *run = NIL;
	int64 goal = 0;

	foreach_ptr(Segment, segment, stretch)
	{
		int64 own_goal = axis_add(axis, segment->range.start, span, 1);

		if (segment->range.end > own_goal || (run == NIL && segment->is_gap))
		{
			run = NIL;
			continue;
		}
		if (run == NIL)
			goal = own_goal;
		run = lappend(run, segment);
		if (segment->range.end < goal)
			continue;
		if (list_length(run) > 1)
			runs = lappend(runs, run);
		run = NIL;
	}
	return runs;
}

/* The segments that a build would have made one of, where there are enough of them. */
static List *
runs_of_tiers(const Cutter *cutter, List *stretch)
{
	Density *parts = palloc(list_length(stretch) * sizeof(Density));
	List *runs = NIL;
	int count = 0;

	foreach_ptr(Segment, segment, stretch)
		if (segment->rows > 0)
			parts[count++] = (Density){segment->range, segment->rows};
	for (int first = 0, taken; first < count; first += taken)
	{
		taken = cutter_group(cutter, parts + first, count - first);

		Range range = {parts[first].range.start, parts[first + taken - 1].range.end};

		if (taken >= DEFAULT_MERGE_PARTS)
			runs = lappend(runs, segments_within(stretch, range));
	}
	return runs;
}

/* Those of the longest span that has any. */
static List *
candidates_by_spans(const CubeOptions *options, List *stretches)
{
	List *runs = NIL;

	for (int i = list_length(options->auto_merge) - 1; i >= 0 && runs == NIL; i--)
		foreach_ptr(List, stretch, stretches)
			runs = list_concat(
				runs, runs_of_span(options->axis, stretch, list_nth(options->auto_merge, i)));
	return runs;
}

/* The segment of the newest row is likely to be written to again, so it stays alone. */
static List *
candidates_by_tiers(const Cutter *cutter, List *stretches)
{
	List *runs = NIL;

	foreach_ptr(List, stretch, stretches)
	{
		List *past = segments_within(stretch, (Range){NULL_POSITION, cutter->future - 1});
		List *ahead = segments_within(stretch, (Range){cutter->future, END_POSITION});

		runs = list_concat(runs, runs_of_tiers(cutter, past));
		runs = list_concat(runs, runs_of_tiers(cutter, ahead));
	}
	return runs;
}

bool
merge_policy_applies(const CubeOptions *options, bool whole_cube)
{
	return options->axis != NULL &&
		   (options->auto_merge_given || (whole_cube && options->segment == NULL));
}

List *
merge_candidates(const Inventory *inventory)
{
	const Model *model = inventory->store->model;
	Cutter cutter = cutter_create(model, inventory->segments, NULL, 0);
	List *stretches = mergeable_stretches(inventory, Min(cutter.settled, END_POSITION - 1));

	return model->options.auto_merge_given ? candidates_by_spans(&model->options, stretches)
										   : candidates_by_tiers(&cutter, stretches);
}
