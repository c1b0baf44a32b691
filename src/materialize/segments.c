/*
 * segments.c
 *	  Computing and storing the cells of segments, from the sources or from other segments.
 */
#include "postgres.h"

#include "base/compat.h"
#include "flat/orphans.h"
#include "freshness/waiting.h"
#include "materialize/base_cuboid.h"
#include "materialize/layers.h"
#include "materialize/segments.h"
#include "measure/extent.h"
#include "model/time_columns.h"

static int64 *
copy_numbers(const int64 *numbers, int count)
{
	return memcpy(palloc(count * sizeof(int64)), numbers, count * sizeof(int64));
}

/* One that has no rows yet. */
static Segment *
segment_create(const Job *job, Range range, const int64 *code_limits, const int64 *key_order)
{
	const Model *model = job->store->model;
	Segment *segment = palloc(sizeof(Segment));

	*segment = (Segment){.id = segment_new_id(),
						 .job = job->id,
						 .range = range,
						 .format = model->format,
						 .source_count = model->source_count,
						 .attribute_count = model->attribute_count,
						 .code_limits = copy_numbers(code_limits, model->attribute_count),
						 .dimension_count = model->dimension_count,
						 .key_order = copy_numbers(key_order, model->dimension_count),
						 .slot_count = model->layout.count,
						 .slot_extents = palloc0(model->layout.count * sizeof(int64))};
	return segment;
}

static List *
add_numbered_levels(List *dimensions, const TimeColumn *time)
{
	foreach_ptr(TimeLevel, level, time->levels)
		if (level->form == BUCKET_NUMBER)
			dimensions = list_append_unique_int(dimensions, level->dimension);
	return dimensions;
}

/*
 * Those that the options name, and then the levels of time, so that the ends of a range are cheap.
 * The shard yields only to the coarsest level: a tenant's cells then lie in one run for each month,
 * and a reader of all tenants can still skip months.
 */
static List *
leading_dimensions(const Model *model)
{
	List *leading = NIL;

	if (model->options.shard_by >= 0)
	{
		if (model->times != NIL && model->options.order == NIL)
			leading = list_truncate(add_numbered_levels(NIL, linitial(model->times)), 1);
		leading = list_append_unique_int(leading, model->options.shard_by);
	}
	foreach_int(dimension, model->options.order)
	{
		if (dimension_time(model, dimension) != NULL)
			leading = add_numbered_levels(leading, dimension_time(model, dimension));
		leading = list_append_unique_int(leading, dimension);
	}
	foreach_ptr(TimeColumn, time, model->times)
		leading = add_numbered_levels(leading, time);
	return leading;
}

/* The others follow from the fewest values to the most. */
static int64 *
choose_key_order(const Model *model, const int64 *code_limits)
{
	List *leading = leading_dimensions(model);
	int64 *order = palloc(model->dimension_count * sizeof(int64));
	int count = 0;

	foreach_int(dimension, leading)
		order[count++] = dimension;
	for (int dimension = 0, named = count; dimension < model->dimension_count; dimension++)
	{
		if (list_member_int(leading, dimension))
			continue;

		int place = count++;

		for (; place > named && code_limits[order[place - 1]] > code_limits[dimension]; place--)
			order[place] = order[place - 1];
		order[place] = dimension;
	}
	return order;
}

static void
require_summable(const Job *job, const Segment *segment)
{
	if (segment->rows > MAX_SUMMED_ROWS)
		ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
				errmsg("a segment of cube \"%s\" would have more than %lld rows",
					   job->store->cube->name, (long long) MAX_SUMMED_ROWS),
				errhint("Give the cube shorter segments, with \"partition_by\" and \"segment\"."));
}

/* Only the keys that its facts wait for may have changed, and the dictionaries may have grown. */
static bool
adopt_former(Segment *segment, List *formers)
{
	foreach_ptr(Segment, former, segments_within(formers, segment->range))
	{
		if (former->range.start != segment->range.start ||
			former->range.end != segment->range.end || former->rows != segment->rows ||
			former->rows_checksum != segment->rows_checksum)
			continue;

		Segment adopted = *former;

		adopted.version = segment->version;
		adopted.code_limits = segment->code_limits;
		adopted.slot_extents = segment->slot_extents;
		adopted.waiting = segment->waiting;
		adopted.waiting_count = segment->waiting_count;
		*segment = adopted;
		return true;
	}
	return false;
}

List *
segments_build(Job *job, FlatTable *flat, const Range *ranges, int count, const Segment *pattern,
			   List *formers)
{
	const int64 *key_order = pattern != NULL
								 ? pattern->key_order
								 : choose_key_order(job->store->model, flat->code_limits);
	List *segments = NIL;

	for (int i = 0; i < count; i++)
	{
		Segment *segment = segment_create(job, ranges[i], flat->code_limits, key_order);

		segment->generation = flat->generation;
		segment->version = flat->version;
		segments = lappend(segments, segment);
	}

	orphans_store(job->store->model, flat->files, flat->orphans, flat->scan_count, ranges,
				  segments);

	ParkedRun *bases = bases_from_flat_table(job, flat, ranges, segments);
	List *changed = NIL;

	for (int i = 0; i < count; i++)
	{
		Segment *segment = list_nth(segments, i);

		require_summable(job, segment);
		if (adopt_former(segment, formers) || segment->rows == 0)
			continue;
		bases[list_length(changed)] = bases[i];
		changed = lappend(changed, segment);
	}
	layers_build(job, flat->files, changed, bases);
	return segments;
}

Segment *
segments_merge(Job *job, List *segments)
{
	const Segment *latest = segments_latest(job->store, segments);
	const Segment *like = latest != NULL ? latest : linitial(segments);
	Range range = {((Segment *) linitial(segments))->range.start,
				   ((Segment *) llast(segments))->range.end};
	Segment *merged = segment_create(job, range, like->code_limits, like->key_order);
	WaitingKeys *waiting = waiting_create(job->store->model);

	merged->generation = like->generation;
	merged->version = like->version;
	foreach_ptr(Segment, part, segments)
	{
		Assert(part->format == merged->format);
		merged->rows += part->rows;
		merged->rows_checksum += part->rows_checksum;
		merged->unmatched |= part->unmatched;
		merged->needs_ledger |= part->needs_ledger;
		waiting_add_segment(waiting, part);
		if (part->rows > 0)
			extents_add(&job->store->model->layout, merged->slot_extents, part->slot_extents);
	}
	waiting_store(waiting, merged);
	require_summable(job, merged);
	if (merged->rows > 0 && list_length(segments) == 1)
		layers_plan_again(job, merged, like);
	else if (merged->rows > 0)
	{
		FileSet *files = file_set_create();
		ParkedRun base = base_from_parts(job, files, segments, merged);

		layers_build(job, files, list_make1(merged), &base);
	}
	return merged;
}
