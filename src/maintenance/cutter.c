/*
 * cutter.c
 *	  Where segments begin and end.
 *
 * Every segment adds to the cost of a query, and a write costs the whole of its segment.  Writes
 * gather near the newest row, so by default segments grow with age, in tiers: that row's day, the
 * rest of its month, the rest of its year, and all before.  An axis of integers has no calendar,
 * and its tiers are shares of the rows.  Builds and merges group by the same rule, so a cube that
 * grows day by day keeps the shape of one that was built at once.
 */
#include "postgres.h"

#include "utils/timestamp.h"

#include "base/compat.h"
#include "maintenance/cutter.h"
#include "model/ranges.h"
#include "model/window.h"

/* Fewer rows are rebuilt in a moment, and not worth setting apart. */
#define SMALL_ROWS 50000

/* A tier is divided into segments of at least these many rows, and this share of the cube. */
#define LARGE_ROWS 4000000
#define LARGE_SHARE 8

/* On an axis of integers, a tier and the newer ones hold this share of the one before. */
#define TIER_SHARE 8

/* Segments expire whole, so none is longer than this share of the retention. */
#define RETENTION_SHARE 4

#define MAX_CUTS 4096

static int
by_start(const void *a, const void *b)
{
	return ((const Density *) a)->range.start < ((const Density *) b)->range.start ? -1 : 1;
}

/* Of both the segments and the densities, ascending and without the NULLs. */
static Density *
all_densities(List *segments, const Density *densities, int *count)
{
	Density *all = MemoryContextAllocHuge(CurrentMemoryContext,
										  (list_length(segments) + *count) * sizeof(Density));
	int total = 0;

	foreach_ptr(Segment, segment, segments)
		if (segment->rows > 0 && !range_holds(NULL_RANGE, segment->range))
			all[total++] = (Density){segment->range, segment->rows};
	for (int i = 0; i < *count; i++)
		if (!range_holds(NULL_RANGE, densities[i].range))
			all[total++] = densities[i];
	qsort(all, total, sizeof(Density), by_start);
	*count = total;
	return all;
}

static AxisSpan
grain(const CubeOptions *options)
{
	if (options->segment != NULL)
		return *options->segment;
	return axis_is_time(options->axis) ? *DAYS(1) : (AxisSpan){.number = 1};
}

Range
grain_around(const CubeOptions *options, int64 position)
{
	AxisSpan span = grain(options);
	int64 start = axis_floor(options->axis, position, &span);
	int64 end = axis_add(options->axis, start, &span, 1);

	/* Adding nothing turns a start before the year 1 into -infinity. */
	return (Range){axis_add(options->axis, start, &span, 0), Max(end, position + 1)};
}

/* A date such as 9999-12-31 must not age all the others, so what lies ahead does not count. */
static int
count_until_tomorrow(const Axis *axis, const Density *densities, int count)
{
	int64 tomorrow = timestamp_to_position(GetCurrentTimestamp()) + MINUTES_PER_DAY;

	while (axis_is_time(axis) && count > 0 && densities[count - 1].range.start > tomorrow)
		count--;
	return count;
}

static void
set_tiers_by_calendar(Cutter *cutter, int64 newest)
{
	cutter->tiers[0] = axis_floor(cutter->options->axis, newest, MONTHS(12));
	cutter->tiers[1] = axis_floor(cutter->options->axis, newest, MONTHS(1));
	cutter->tiers[2] = axis_floor(cutter->options->axis, newest, DAYS(1));
}

static void
set_tiers_by_rows(Cutter *cutter, const Density *densities, int count)
{
	int64 share = cutter->rows;

	for (int tier = 0; tier < TIER_COUNT; tier++)
	{
		int first = count - 1;
		int64 rows = densities[first].rows;

		share /= TIER_SHARE;
		while (first > 0 && rows + densities[first - 1].rows <= share)
			rows += densities[--first].rows;
		cutter->tiers[tier] = densities[first].range.start;
	}
}

Cutter
cutter_create(const Model *model, List *segments, const Density *densities, int count)
{
	const CubeOptions *options = &model->options;
	Cutter cutter = {
		.options = options, .horizon = window_horizon(options), .settled = END_POSITION};
	Density *all = all_densities(segments, densities, &count);

	if (count == 0)
		return cutter;

	int past = count_until_tomorrow(options->axis, all, count);
	int64 newest = all[(past > 0 ? past : count) - 1].range.end - 1;

	for (int i = 0; i < count; i++)
		cutter.rows += all[i].rows;
	if (axis_is_time(options->axis))
		set_tiers_by_calendar(&cutter, newest);
	else
		set_tiers_by_rows(&cutter, all, count);

	/* Nothing can be subtracted from END_POSITION. */
	cutter.future = Min(grain_around(options, newest).end, END_POSITION - 1);
	if (options->retention != NULL && past > 0)
		cutter.horizon =
			Max(cutter.horizon, axis_add(options->axis, cutter.future, options->retention, -1));
	if (options->volatile_span != NULL)
		cutter.settled = axis_add(options->axis, cutter.future, options->volatile_span, -1);
	pfree(all);
	return cutter;
}

static bool
has_expired(const Cutter *cutter, const Density *density)
{
	return density->range.end <= cutter->horizon &&
		   grain_around(cutter->options, density->range.end - 1).end <= cutter->horizon;
}

static bool
lies_between(int64 bound, Range group, int64 next)
{
	return group.start < bound && bound <= next;
}

/* The roundest position from "end" to "next": the start of a year, else of a month or a day. */
static int64
round_bound(const Cutter *cutter, int64 end, int64 next)
{
	const Axis *axis = cutter->options->axis;

	if (!axis_is_time(axis))
		return end;
	if (axis_floor(axis, next, MONTHS(12)) >= end)
		return axis_floor(axis, next, MONTHS(12));
	if (axis_floor(axis, next, MONTHS(1)) >= end)
		return axis_floor(axis, next, MONTHS(1));
	return Max(axis_floor(axis, next, DAYS(1)), end);
}

/* Whether a large group may end here: old ones end with a year, and newer ones with a month. */
static bool
period_ends(const Cutter *cutter, Range group, int64 next)
{
	const Axis *axis = cutter->options->axis;

	if (!axis_is_time(axis) || next >= cutter->tiers[1])
		return true;
	return axis_floor(axis, next, MONTHS(next < cutter->tiers[0] ? 12 : 1)) >= group.end;
}

static bool
outlasts_retention(const Cutter *cutter, Range range)
{
	return segments_expire(cutter->options) && cutter->future > cutter->horizon &&
		   (uint64) range.end - range.start >
			   ((uint64) cutter->future - cutter->horizon) / RETENTION_SHARE;
}

/* "next" lies in a later grain than the group. */
static bool
group_ends(const Cutter *cutter, Density group, Range next)
{
	if (cutter->options->segment != NULL || lies_between(cutter->future, group.range, next.start) ||
		lies_between(cutter->settled, group.range, next.start))
		return true;
	if (group.range.start < cutter->future &&
		outlasts_retention(cutter, (Range){group.range.start, next.end}))
		return true;
	if (lies_between(cutter->tiers[2], group.range, next.start))
		return cutter->rows >= SMALL_ROWS;
	if (lies_between(cutter->tiers[1], group.range, next.start) ||
		lies_between(cutter->tiers[0], group.range, next.start))
		return group.rows >= SMALL_ROWS;
	return group.rows >= Max(LARGE_ROWS, cutter->rows / LARGE_SHARE) &&
		   period_ends(cutter, group.range, next.start);
}

int
cutter_group(const Cutter *cutter, const Density *densities, int count)
{
	Assert(count > 0 && !range_holds(NULL_RANGE, densities[0].range));

	Density group = densities[0];
	bool expired = has_expired(cutter, &group);
	int64 grain_end = grain_around(cutter->options, group.range.start).end;

	for (int i = 1; i < count; i++)
	{
		const Density *next = &densities[i];

		if (next->range.start >= grain_end)
		{
			if (expired ? !has_expired(cutter, next) : group_ends(cutter, group, next->range))
				return i;
			grain_end = grain_around(cutter->options, next->range.start).end;
		}
		group.range.end = next->range.end;
		group.rows += next->rows;
	}
	return count;
}

/*
 * The segment of the first "taken" densities, within what is left to cut.  Writes are expected
 * next to the newest and the oldest rows, so there it leaves room for a gap.  Elsewhere it reaches
 * to its neighbours.
 */
static Range
segment_around(const Cutter *cutter, Range left, const Density *densities, int taken, int count)
{
	const CubeOptions *options = cutter->options;
	const Density *last = &densities[taken - 1];
	Range range = {grain_around(options, densities[0].range.start).start,
				   Max(grain_around(options, last->range.start).end, last->range.end)};

	if (taken < count)
		range.end = Min(range.end, densities[taken].range.start);
	if (options->segment != NULL)
		return range_common(range, left);
	if (left.start > NULL_RANGE.end && densities[0].range.start < cutter->future)
		range.start = left.start;
	if (range.end < cutter->future && !has_expired(cutter, last))
		range.end =
			taken < count ? round_bound(cutter, range.end, densities[taken].range.start) : left.end;
	return range_common(range, left);
}

static void
require_few_cuts(List *cuts)
{
	if (list_length(cuts) > MAX_CUTS)
		ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
				errmsg("cannot cut more than %d segments at once", MAX_CUTS),
				errhint("Make the option \"segment\" longer, or leave it out."));
}

/* How many of the densities have their first position, or their last, before this one. */
static int
count_before(const Density *densities, int count, bool by_last, int64 position)
{
	int before = 0;

	while (before < count)
	{
		int middle = before + (count - before) / 2;
		Range range = densities[middle].range;

		if ((by_last ? range.end - 1 : range.start) < position)
			before = middle + 1;
		else
			count = middle;
	}
	return before;
}

List *
cutter_cut(const Cutter *cutter, Range range, const Density *densities, int count)
{
	List *cuts = NIL;
	int passed = count_before(densities, count, true, range.start);

	densities += passed;
	count = count_before(densities, count - passed, false, range.end);
	while (count > 0)
	{
		bool nulls = range_holds(NULL_RANGE, densities[0].range);
		int taken = nulls ? 1 : cutter_group(cutter, densities, count);
		Range segment = nulls ? NULL_RANGE : segment_around(cutter, range, densities, taken, count);

		cuts = ranges_append(cuts, (Range){range.start, segment.start});
		cuts = ranges_append(cuts, segment);
		require_few_cuts(cuts);
		range.start = segment.end;
		densities += taken;
		count -= taken;
	}
	return ranges_append(cuts, range);
}
