/*
 * reorganize.c
 *	  Merging and dropping segments.
 */
#include "postgres.h"

#include "base/compat.h"
#include "maintenance/cutter.h"
#include "maintenance/merge_policy.h"
#include "model/ranges.h"
#include "maintenance/lookups.h"
#include "maintenance/reorganize.h"

/* The marks are left in place, and count against the merged segment as against its parts. */
static Segment *
merged_segment(Job *job, const Inventory *inventory, List *parts)
{
	Segment *merged = segments_merge(job, parts);

	merged->is_gap = false;
	merged->fingerprints = sources_fingerprints(inventory->sources, merged->range);
	merged->written = 0;
	for (int i = 0; i < list_length(inventory->segments); i++)
	{
		const Segment *part = list_nth(inventory->segments, i);

		if (!list_member_ptr(parts, part))
			continue;
		merged->written |= part->written;
		for (int source = 0; source < merged->source_count; source++)
			if (inventory->staleness[i].altered & source_bit(source))
				merged->fingerprints[source] = 0;
	}
	return merged;
}

/* Releases the inventory. */
static int64
merge_parts(Inventory *inventory, List *parts)
{
	int64 id = 0;

	if (list_length(parts) > 1)
	{
		Job *job = job_start(inventory->store, "merge", inventory->snapshot);

		inventory_publish(inventory, job, parts, list_make1(merged_segment(job, inventory, parts)));
		id = job_finish(job);
	}
	inventory_release(inventory);
	return id;
}

/* Releases the inventory. */
static int64
drop_segments(Inventory *inventory, List *segments, const char *kind)
{
	int64 id = 0;

	if (segments != NIL)
	{
		Job *job = job_start(inventory->store, kind, inventory->snapshot);

		inventory_publish(inventory, job, segments, NIL);
		id = job_finish(job);
	}
	inventory_release(inventory);
	return id;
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

int64
cube_merge_range(const Cube *cube, Range range)
{
	Inventory *inventory = inventory_take(cube->store);
	List *parts = without_outer_gaps(segments_within(inventory->segments, range));

	require_mergeable(cube, parts);
	return merge_parts(inventory, parts);
}

int64
cube_purge_range(const Cube *cube, Range range)
{
	if (range_holds(range, WHOLE_RANGE))
		stored_lookups_purge(cube);

	Inventory *inventory = inventory_take(cube->store);

	return drop_segments(inventory, segments_within(inventory->segments, range), "purge");
}

int64
cube_auto_merge(const Cube *cube, bool allow_default)
{
	const CubeOptions *options = &cube->model->options;

	if (options->axis == NULL ||
		!(options->auto_merge_given || (allow_default && options->segment == NULL)))
		return 0;

	Inventory *inventory = inventory_take(cube->store);

	return merge_parts(inventory, merge_candidates(inventory));
}

int64
cube_plan_again(const Cube *cube)
{
	Inventory *inventory = inventory_take(cube->store);
	List *old = NIL;
	List *new = NIL;
	int64 id = 0;

	foreach_ptr(Segment, segment, inventory->segments)
		if (segment->rows > 0 && segment->format == cube->model->format)
			old = lappend(old, segment);
	if (old != NIL)
	{
		Job *job = job_start(cube->store, "optimize", inventory->snapshot);

		foreach_ptr(Segment, segment, old)
			new = lappend(new, merged_segment(job, inventory, list_make1(segment)));
		inventory_publish(inventory, job, old, new);
		id = job_finish(job);
	}
	inventory_release(inventory);
	return id;
}

int64
cube_expire(const Cube *cube)
{
	if (cube->model->options.retention == NULL)
		return 0;

	Inventory *inventory = inventory_take(cube->store);
	int64 horizon = cutter_create(cube->model, inventory->segments, NULL, 0).horizon;
	List *expired = NIL;

	/* A clean gap takes no room, and spares readers a look at the table.  NULLs have no age. */
	for (int i = 0; i < list_length(inventory->segments); i++)
	{
		Segment *segment = list_nth(inventory->segments, i);

		if (segment->range.end <= horizon && !range_holds(NULL_RANGE, segment->range) &&
			(!segment->is_gap || inventory_is_stale(inventory, i)))
			expired = lappend(expired, segment);
	}
	return drop_segments(inventory, expired, "retention");
}
