/*
 * parts.c
 *	  Which cells of a segment to read.
 *
 * A span is covered by the coarsest buckets that fit in it, with finer ones towards its ends.  That
 * also makes a month of any zone from whole days and a few hours.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "base/compat.h"
#include "scan/parts.h"

/* A coarse bucket may reach this far beyond the first or the last row. */
#define OUTER_REACH (400 * USECS_PER_DAY)

/* What one level contributes to a cover. */
typedef struct Take
{
	Rung *rung;
	const StoredCuboid *cuboid;
	bool is_open;
	double least_buckets; /* of the finest level, that are worth leaving ends to the finer ones */
	double buckets;
	int stretches;
	int capacity;
	TimeSlice slice;
} Take;

typedef struct Cover
{
	Periods *periods;
	Range times;	/* of the segment */
	double buckets; /* in those */
	Take *takes;	/* by rung */
	CuboidId amid; /* dimensions that cells are sorted by between the coarsest level and the next */
} Cover;

static const StoredCuboid *
cheapest_cuboid(const Segment *segment, CuboidId dimensions, CuboidId avoided, int64 preferred)
{
	const StoredCuboid *best = &segment->cuboids[0];

	for (int i = 0; i < segment->cuboid_count; i++)
	{
		const StoredCuboid *cuboid = &segment->cuboids[i];

		if (!cuboid_covers(cuboid->id, dimensions) || (cuboid->id & avoided & ~dimensions) != 0)
			continue;
		if ((int64) cuboid->id == preferred)
			return cuboid;
		if (cuboid->cells < best->cells ||
			(cuboid->cells == best->cells && cuboid_width(cuboid->id) < cuboid_width(best->id)))
			best = cuboid;
	}
	return best;
}

Range
segment_times(const Model *model, const Segment *segment, Periods *periods)
{
	const Axis *axis = model->options.axis;
	const TimeColumn *time = list_nth(model->times, periods->time);
	Level *finest = &finest_rung(periods)->level;

	if (axis == NULL || !equal(linitial(axis_columns(axis)), time->expression))
		return (Range){DT_NOBEGIN, DT_NOEND};

	Range times = axis_times(axis, segment->range);

	if (times.start != DT_NOBEGIN)
		times.start = level_cut_before(finest, times.start).time;
	if (times.end != DT_NOEND)
		times.end = level_cut_after(finest, times.end).time;
	return times;
}

static double
buckets_within(const Cover *cover, Range times)
{
	times = range_common(times, cover->times);
	return range_is_empty(times) ? 0
								 : (double) (periods_rank(cover->periods, times.end) -
											 periods_rank(cover->periods, times.start));
}

static void
add_run(Take *take, PeriodRun run)
{
	TimeSlice *slice = &take->slice;

	if (slice->run_count == take->capacity)
	{
		take->capacity = 2 * take->capacity + 8;
		slice->runs = slice->runs == NULL
						  ? palloc(take->capacity * sizeof(PeriodRun))
						  : repalloc_huge(slice->runs, take->capacity * sizeof(PeriodRun));
	}
	take->stretches +=
		slice->run_count == 0 || slice->runs[slice->run_count - 1].last_code + 1 != run.first_code;
	slice->runs[slice->run_count++] = run;
}

static void
take_buckets(Take *take, Range buckets, uint32 period)
{
	const Timeline *timeline = take->rung->timeline;

	for (int i = timeline_seek(timeline, buckets.start);
		 i < timeline->count && timeline->stretches[i].first < buckets.end; i++)
	{
		const Stretch *stretch = &timeline->stretches[i];
		Range own = range_common(buckets, (Range){stretch->first, stretch->first + stretch->count});

		add_run(take,
				(PeriodRun){stretch->first_code + (uint32) (own.start - stretch->first),
							stretch->first_code + (uint32) (own.end - 1 - stretch->first), period});
	}
}

/*
 * The times have rows of this period alone, in so many buckets, and end at cuts of the finest
 * level.
 */
static void
cover_times(Cover *cover, int rung, Range times, double buckets, uint32 period)
{
	Take *take = &cover->takes[rung];
	Level *level = &take->rung->level;
	Level *finest = &finest_rung(cover->periods)->level;

	if (buckets == 0)
		return;
	if (level != finest &&
		(!take->is_open || times.end - times.start < unit_length(&level->unit) / 2))
	{
		cover_times(cover, rung + 1, times, buckets, period);
		return;
	}

	Cut first = level_cut_after(level, times.start);
	Cut end = level_cut_before(level, times.end);
	bool fits = level == finest || (first.time == times.start && end.time == times.end);
	double inner = fits ? buckets : buckets_within(cover, (Range){first.time, end.time});

	if (!fits && (inner == 0 || inner < Min(buckets, take->least_buckets) ||
				  !level_cuts_at(finest, first.time) || !level_cuts_at(finest, end.time)))
	{
		cover_times(cover, rung + 1, times, buckets, period);
		return;
	}
	take_buckets(take, (Range){first.bucket, end.bucket}, period);
	take->buckets += inner;
	if (inner == buckets)
		return;

	Range ends[] = {{times.start, first.time}, {end.time, times.end}};

	for (size_t i = 0; i < lengthof(ends); i++)
		cover_times(cover, rung + 1, ends[i], buckets_within(cover, ends[i]), period);
}

/* A span and the times without rows on either side of it. */
static Range
span_reach(Periods *periods, int span)
{
	Rung *finest = finest_rung(periods);
	Range reach = periods->spans[span].times;

	reach.start = span > 0 ? periods->spans[span - 1].times.end
						   : level_cut_before(&finest->level, Max(reach.start - OUTER_REACH,
																  finest->timeline->ordinary.start))
								 .time;
	reach.end = span + 1 < periods->span_count
					? periods->spans[span + 1].times.start
					: level_cut_before(&finest->level,
									   Min(reach.end + OUTER_REACH, finest->timeline->ordinary.end))
						  .time;
	return reach;
}

static int
first_span_after(const Periods *periods, int64 time)
{
	int low = 0;

	for (int high = periods->span_count; low < high;)
	{
		int middle = low + (high - low) / 2;

		if (periods->spans[middle].times.end <= time)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static void
cover_spans(Cover *cover)
{
	Periods *periods = cover->periods;

	for (int i = first_span_after(periods, cover->times.start);
		 i < periods->span_count && periods->spans[i].times.start < cover->times.end; i++)
	{
		CHECK_FOR_INTERRUPTS();
		if (periods->spans[i].period < SPAN_SKIPPED)
			cover_times(cover, 0, span_reach(periods, i),
						buckets_within(cover, periods->spans[i].times), periods->spans[i].period);
	}
}

static void
take_specials(Take *take, const Periods *periods)
{
	for (uint32 period = PERIOD_NULL; period < SPECIAL_PERIODS; period++)
	{
		uint32 code = period == PERIOD_NULL
						  ? NULL_CODE
						  : take->rung->timeline->infinities[period - PERIOD_MINUS_INFINITY];

		if (periods->special_passes[period])
			add_run(take, (PeriodRun){code, code, period});
	}
}

/* NULL and the infinities are a bucket in every level, and go with the coarsest that is read. */
static void
cover_specials(Cover *cover)
{
	const Periods *periods = cover->periods;
	Take *take = cover->takes;

	if (cover->times.start != DT_NOBEGIN && cover->times.end != DT_NOEND)
		return;
	while (take < cover->takes + periods->rung_count && take->slice.run_count == 0)
		take++;
	take_specials(take < cover->takes + periods->rung_count ? take : cover->takes, periods);
}

/* A level is of use only if it has a smaller cuboid than the finer ones. */
static void
open_rungs(Cover *cover, const StoredPart *whole, int coarsest, int finest)
{
	const StoredCuboid *finer = NULL;

	for (int i = cover->periods->rung_count - 1; i >= 0; i--)
	{
		Rung *rung = &cover->periods->rungs[i];
		Take *take = &cover->takes[i];

		*take = (Take){
			rung,
			cheapest_cuboid(whole->segment,
							whole->dimensions |
								dimension_bit(rung->dimension, whole->segment->dimension_count),
							i > 0 ? cover->amid : 0, -1),
			.slice = {cover->periods, rung->dimension}};
		take->is_open =
			finer == NULL || (i >= coarsest && i <= finest && take->cuboid->cells < finer->cells);
		if (finer != NULL)
			take->least_buckets = cover->buckets / (double) finer->tree.leaves;
		if (take->is_open)
			finer = take->cuboid;
	}
}

/* Whether cells lie in order of the time, so that reading some buckets skips the others. */
static bool
is_clustered(const Model *model, const Segment *segment, const Periods *periods)
{
	return dimension_time(model, (int) segment->key_order[0]) ==
		   list_nth(model->times, periods->time);
}

/* Of a segment that is clustered by time. */
static CuboidId
dimensions_amid(const Model *model, const Segment *segment)
{
	int second = segment->dimension_count > 1 ? (int) segment->key_order[1] : -1;

	return second >= 0 && second == model->options.shard_by
			   ? dimension_bit(second, segment->dimension_count)
			   : 0;
}

/* Of the segment's rows, about the share in one bucket of the coarsest level. */
static double
coarsest_share(const Cover *cover)
{
	return (double) unit_length(&cover->takes->rung->level.unit) /
		   (double) unit_length(&finest_rung(cover->periods)->level.unit) / Max(cover->buckets, 1);
}

/* Without clustering each part costs a whole cuboid, so the coarsest level that fits takes all. */
static void
cover_segment(Cover *cover, const StoredPart *whole, bool clustered)
{
	int last = cover->periods->rung_count - 1;

	for (int rung = 0; rung <= last; rung++)
	{
		open_rungs(cover, whole, rung, clustered ? last : rung);
		if (!clustered && !cover->takes[rung].is_open)
			continue;
		cover_spans(cover);
		if (clustered || cover->takes[last].buckets == 0)
			break;
	}
	cover_specials(cover);
}

static int
by_code(const void *a, const void *b)
{
	return ((const PeriodRun *) a)->first_code < ((const PeriodRun *) b)->first_code ? -1 : 1;
}

static void
finish_slice(TimeSlice *slice)
{
	PeriodRun *runs = slice->runs;
	int ordinary = Max(slice->run_count - SPECIAL_PERIODS, 0);

	/* The ordinary ones are usually in order already, which qsort() notices. */
	qsort(runs, ordinary, sizeof(PeriodRun), by_code);
	for (int i = ordinary; i < slice->run_count; i++)
	{
		PeriodRun run = runs[i];
		int place = i;

		for (; place > 0 && runs[place - 1].first_code > run.first_code; place--)
			runs[place] = runs[place - 1];
		runs[place] = run;
	}
	for (int i = 0; i < slice->run_count; i++)
		code_set_add(&slice->codes, slice->runs[i].first_code, slice->runs[i].last_code);
}

static StoredPart *
part_of(const Cover *cover, Take *take, const StoredPart *whole, bool clustered)
{
	StoredPart *part = palloc(sizeof(StoredPart));
	TimeSlice *slice = &take->slice;
	double share = take->buckets / Max(cover->buckets, 1);
	double least = take != cover->takes && (take->cuboid->id & cover->amid) != 0
					   ? coarsest_share(cover)
					   : 1 / (double) take->cuboid->tree.leaves;
	double read = clustered ? share + take->stretches * least : 1;

	finish_slice(slice);
	*part = (StoredPart){
		whole->segment,
		take->cuboid,
		lappend(list_copy(whole->slices), slice),
		whole->dimensions | dimension_bit(slice->dimension, whole->segment->dimension_count),
		Min(read, 1) * whole->cells / (double) whole->cuboid->cells * (double) take->cuboid->cells,
		.share = share * whole->share};
	return part;
}

static List *
divide_part(const Model *model, const StoredPart *whole, Periods *periods)
{
	Cover cover = {periods, segment_times(model, whole->segment, periods),
				   .takes = palloc(periods->rung_count * sizeof(Take))};
	bool clustered = is_clustered(model, whole->segment, periods);
	List *parts = NIL;

	cover.buckets = buckets_within(&cover, cover.times);
	cover.amid = clustered ? dimensions_amid(model, whole->segment) : 0;
	cover_segment(&cover, whole, clustered);
	for (int i = 0; i < periods->rung_count; i++)
		if (cover.takes[i].slice.run_count > 0)
			parts = lappend(parts, part_of(&cover, &cover.takes[i], whole, clustered));
	return parts;
}

List *
segment_parts(const Model *model, const Segment *segment, CuboidId dimensions, List *periods,
			  int64 preferred)
{
	const StoredCuboid *cuboid = cheapest_cuboid(segment, dimensions, 0, preferred);
	List *parts = list_make1(palloc(sizeof(StoredPart)));

	*(StoredPart *) linitial(parts) =
		(StoredPart){segment, cuboid, NIL, dimensions, (double) cuboid->cells, .share = 1};
	foreach_ptr(Periods, each, periods)
	{
		List *divided = NIL;

		foreach_ptr(StoredPart, part, parts)
			divided = list_concat(divided, divide_part(model, part, each));
		parts = divided;
	}
	return parts;
}

static TimeSlice *
slice_of_all_spans(Periods *periods)
{
	if (periods->all_spans != NULL)
		return periods->all_spans;

	Rung *finest = finest_rung(periods);
	Take *take = palloc(sizeof(Take));

	*take = (Take){finest, .slice = {periods, .dimension = finest->dimension}};
	for (const Span *span = periods->spans; span < periods->spans + periods->span_count; span++)
		if (span->period < SPAN_SKIPPED)
			take_buckets(take,
						 (Range){level_cut_after(&finest->level, span->times.start).bucket,
								 level_cut_before(&finest->level, span->times.end).bucket},
						 span->period);
	take_specials(take, periods);
	if (take->slice.run_count > 0)
		finish_slice(&take->slice);
	return periods->all_spans = &take->slice;
}

List *
uncubed_part(const Segment *segment, CuboidId dimensions, List *periods)
{
	StoredPart *part = palloc(sizeof(StoredPart));

	*part = (StoredPart){segment, segment->cuboids, NIL, dimensions,
						 .cells = (double) segment->cuboids->cells};
	foreach_ptr(Periods, each, periods)
	{
		if (slice_of_all_spans(each)->run_count == 0)
			return NIL;
		part->slices = lappend(part->slices, slice_of_all_spans(each));
	}
	return list_make1(part);
}

uint32
stored_period(Periods *periods, Datum value, bool isnull)
{
	int64 time = isnull ? 0 : time_from_datum(periods->uses->type, value);
	Rung *finest = finest_rung(periods);

	if (isnull || TIMESTAMP_NOT_FINITE(time))
	{
		uint32 period = isnull ? PERIOD_NULL : time < 0 ? PERIOD_MINUS_INFINITY : PERIOD_INFINITY;

		return periods->special_passes[period] ? period : SPAN_REJECTED;
	}

	int span = first_span_after(periods, time);

	if (span == periods->span_count || periods->spans[span].times.start > time ||
		periods->spans[span].period >= SPAN_SKIPPED)
		return SPAN_REJECTED;

	/* A span also reaches over buckets without rows, which may be of other periods. */
	int64 bucket = level_bucket(&finest->level, time);

	return timeline_rank(finest->timeline, bucket + 1) > timeline_rank(finest->timeline, bucket)
			   ? periods->spans[span].period
			   : SPAN_REJECTED;
}
