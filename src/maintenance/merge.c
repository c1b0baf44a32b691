/*
 * merge.c
 *	  Making segments from stored ones.
 */
#include "postgres.h"

#include "base/compat.h"
#include "maintenance/merge.h"
#include "maintenance/refresh.h"
#include "materialize/layers.h"
#include "materialize/segments.h"

/* The marks are left in place, and count against the merged segment as against its parts. */
static Segment *
merged_segment(Job *job, const Inventory *inventory, List *parts)
{
	Segment *merged = segments_merge(job, parts);

	merged->is_gap = false;
	merged->fingerprints = sources_fingerprints(inventory->sources, merged->range);
	merged->written = 0;
	foreach_ptr(Segment, part, parts)
	{
		SourceSet altered = inventory_staleness(inventory, part).altered;

		merged->written |= part->written;
		for (int source = 0; source < merged->source_count; source++)
			if (altered & source_bit(source))
				merged->fingerprints[source] = 0;
	}
	return merged;
}

static int64
replace_runs(const Inventory *inventory, List *runs, const char *kind)
{
	if (runs == NIL)
		return 0;
	layers_require_memory(inventory->store, inventory->segments);

	Job *job = job_start(inventory->store, kind, inventory->snapshot);
	List *parts = NIL;
	List *merged = NIL;

	foreach_ptr(List, run, runs)
	{
		Assert(run != NIL && (parts == NIL || ((Segment *) llast(parts))->range.end <=
												  ((Segment *) linitial(run))->range.start));

		Segment *segment = merged_segment(job, inventory, run);

		/* One that was only planned again keeps its corrections. */
		if (segment->id == ((Segment *) linitial(run))->id)
		{
			segment_update(inventory->store, segment, inventory->snapshot);
			job->segments_added++;
			job->segments_dropped++;
			job->rows += segment->rows;
			continue;
		}
		parts = list_concat(parts, run);
		merged = lappend(merged, segment);
	}
	inventory_publish(inventory, job, parts, merged);
	return job_finish(job);
}

static bool
has_corrections(const Inventory *inventory, List *parts)
{
	foreach_ptr(Segment, part, parts)
		if (ledger_corrections(inventory->ledger, part) != NIL)
			return true;
	return false;
}

static Range
range_of(List *parts)
{
	return (Range){((Segment *) linitial(parts))->range.start,
				   ((Segment *) llast(parts))->range.end};
}

int64
merge_runs(Inventory *inventory, List *runs)
{
	const Cube *cube = inventory->store->cube;
	List *plain = NIL;

	foreach_ptr(List, run, runs)
		if (!has_corrections(inventory, run))
			plain = lappend(plain, run);

	int64 job = replace_runs(inventory, plain, "merge");

	inventory_release(inventory);
	return plain != NIL || runs == NIL ? job : cube_merge_range(cube, range_of(linitial(runs)));
}

/* Writes are expected in the gaps at the ends, and must not make the merged segment stale. */
static List *
without_outer_gaps(List *segments)
{
	while (segments != NIL && ((Segment *) linitial(segments))->is_gap)
		segments = list_delete_first(segments);
	while (segments != NIL && ((Segment *) llast(segments))->is_gap)
		segments = list_delete_last(segments);
	return segments;
}

static void
require_mergeable(const Cube *cube, List *parts)
{
	const Segment *previous = NULL;

	foreach_ptr(Segment, part, parts)
	{
		if (part->format != cube->model->format)
			ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
					errmsg("cannot merge segments of cube \"%s\"", cube->name),
					errdetail("They were built before its definition changed."),
					errhint("Call cube_build()."));
		if (previous != NULL && previous->range.end != part->range.start)
			ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
					errmsg("cannot merge segments of cube \"%s\"", cube->name),
					errdetail("The range %s between them is not built.",
							  range_show(cube->model->options.axis,
										 (Range){previous->range.end, part->range.start})),
					errhint("Build it with cube_build(), or merge each side by itself."));
		previous = part;
	}
}

static List *
parts_within(const Inventory *inventory, Range range)
{
	List *parts = segments_within(inventory->segments, range);

	return has_corrections(inventory, parts) ? parts : without_outer_gaps(parts);
}

/* The sets of a correction hold for its own segment alone, so that is first built again. */
int64
cube_merge_range(const Cube *cube, Range range)
{
	Inventory *inventory = inventory_take(cube->store);
	List *parts = parts_within(inventory, range);
	int64 job = 0;

	require_mergeable(cube, parts);
	if (list_length(parts) > 1 && has_corrections(inventory, parts))
	{
		inventory_release(inventory);
		job = cube_refresh(cube, (BuildRequest){range_of(parts), .only_built = true});
		inventory = inventory_take(cube->store);
		parts = parts_within(inventory, range);
		require_mergeable(cube, parts);
	}
	Assert(list_length(parts) <= 1 || !has_corrections(inventory, parts));
	if (list_length(parts) > 1)
		job = replace_runs(inventory, list_make1(parts), "merge");
	inventory_release(inventory);
	return job;
}

int64
cube_plan_again(const Cube *cube)
{
	Inventory *inventory = inventory_take(cube->store);
	List *runs = NIL;

	foreach_ptr(Segment, segment, inventory->segments)
		if (segment->rows > 0 && segment->format == cube->model->format)
			runs = lappend(runs, list_make1(segment));

	int64 job = replace_runs(inventory, runs, "optimize");

	inventory_release(inventory);
	return job;
}
