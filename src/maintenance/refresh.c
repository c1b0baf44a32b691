/*
 * refresh.c
 *	  Building what is missing or stale.
 */
#include "postgres.h"

#include "base/compat.h"
#include "catalog/data_tables.h"
#include "changes/trim.h"
#include "freshness/triggers.h"
#include "maintenance/cutter.h"
#include "maintenance/fold.h"
#include "maintenance/lookups.h"
#include "maintenance/refresh.h"
#include "materialize/checksum.h"
#include "materialize/layers.h"
#include "model/window.h"

static bool
is_outdated(const Inventory *inventory, const Segment *segment)
{
	return segment->format != inventory->store->model->format;
}

bool
is_of_former_definition(const Inventory *inventory)
{
	return inventory->segments != NIL && is_outdated(inventory, linitial(inventory->segments));
}

/* The range of a segment of another format may not even be on today's axis. */
static bool
must_replace(const Inventory *inventory, const Segment *segment, BuildRequest request)
{
	if (is_outdated(inventory, segment))
		return true;
	if (!range_meets(request.range, segment->range))
		return false;
	if (inventory_is_stale(inventory, segment))
		return true;
	if (request.folds ? is_worth_compacting(inventory, segment, request.only_built)
					  : inventory_pending(inventory, segment) != NIL ||
							ledger_corrections(inventory->ledger, segment) != NIL)
		return true;
	return request.force && (!segment->is_gap || range_holds(request.range, segment->range));
}

/* Retention has dropped what lies before the horizon, and it must stay dropped. */
static List *
add_missing(List *ranges, Range missing, BuildRequest request, int64 horizon)
{
	missing = range_common(missing, request.range);
	if (missing.start >= missing.end || request.only_built)
		return ranges;
	if (request.by_hand && request.range.end > horizon)
		return ranges_extend(ranges, missing);
	if (missing.start == NULL_POSITION)
		ranges = ranges_extend(ranges, NULL_RANGE);
	return ranges_extend(ranges, range_common(missing, (Range){horizon, END_POSITION}));
}

static int64
horizon_of(const Inventory *inventory)
{
	const Model *model = inventory->store->model;

	if (model->options.retention == NULL || inventory->segments == NIL ||
		is_outdated(inventory, linitial(inventory->segments)))
		return window_horizon(&model->options);
	return cutter_create(model, inventory->segments, NULL, 0).horizon;
}

/* A segment is rebuilt whole.  Of a gap, only what was asked for is: the rest becomes missing. */
Work
refresh_plan(const Inventory *inventory, BuildRequest request)
{
	Work work = {0};
	int64 horizon = horizon_of(inventory);
	int64 covered = NULL_POSITION;

	foreach_ptr(Segment, segment, inventory->segments)
	{
		bool replace = must_replace(inventory, segment, request);

		if (replace)
			work.dropped = lappend(work.dropped, segment);
		if (replace && request.only_built && segment->is_gap)
			work.ranges = add_missing(work.ranges, segment->range,
									  (BuildRequest){.range = WHOLE_RANGE}, horizon);
		if (replace && (segment->is_gap || is_outdated(inventory, segment)))
			continue;
		work.ranges =
			add_missing(work.ranges, (Range){covered, segment->range.start}, request, horizon);
		if (replace)
			work.ranges = ranges_extend(work.ranges, segment->range);
		covered = segment->range.end;
	}
	work.ranges = add_missing(work.ranges, (Range){covered, END_POSITION}, request, horizon);
	return work;
}

/*
 * The stale segments whose rows may be unchanged, as they are after a restore or VACUUM FULL, and
 * mostly are after a change to a lookup.
 */
static List *
maybe_unchanged(const Inventory *inventory, List *dropped, const FlatTable *flat)
{
	int count;
	const Density *densities = flat_table_densities(flat, &count);
	List *found = NIL;
	int next = 0;

	foreach_ptr(Segment, segment, dropped)
	{
		int64 rows = 0;
		SourceSet written =
			inventory_staleness(inventory, segment).written |
			(inventory_pending(inventory, segment) != NIL ? inventory->pending.trace->changed : 0);

		if (is_outdated(inventory, segment) || (written & source_bit(FACT_SOURCE)) ||
			ledger_corrections(inventory->ledger, segment) != NIL)
			continue;
		for (; next < count && densities[next].range.start < segment->range.end; next++)
		{
			if (range_holds(segment->range, densities[next].range))
				rows += densities[next].rows;
			else if (range_meets(segment->range, densities[next].range))
				rows = PG_INT64_MIN;
		}
		if (rows > 0 && rows == segment->rows)
			found = lappend(found, segment);
	}
	return found;
}

/* The ranges of the "formers" stay as they are. */
static List *
cut_ranges(const Model *model, const FlatTable *flat, List *ranges, List *kept, List *formers)
{
	int count;
	const Density *densities = flat_table_densities(flat, &count);
	Cutter cutter = cutter_create(model, kept, densities, count);
	List *cuts = NIL;

	foreach_ptr(Range, range, ranges)
	{
		Range rest = *range;

		foreach_ptr(Segment, former, segments_within(formers, *range))
		{
			if (rest.start < former->range.start)
				cuts =
					list_concat(cuts, cutter_cut(&cutter, (Range){rest.start, former->range.start},
												 densities, count));
			cuts = ranges_append(cuts, former->range);
			rest.start = former->range.end;
		}
		if (rest.start < rest.end)
			cuts = list_concat(cuts, cutter_cut(&cutter, rest, densities, count));
	}
	return cuts;
}

/* Deletes that fired a trigger are in the log.  Those that fired none show in the fingerprints. */
static void
note_residue(const Inventory *inventory, List *dropped, bool starts_dictionaries)
{
	foreach_ptr(Segment, segment, dropped)
		if (segment->rows > 0 && inventory_staleness(inventory, segment).altered != 0)
			inventory_note_residue(inventory);
	if (starts_dictionaries && inventory->ledger != NULL)
		inventory->ledger->residue_since = 0;
}

static List *
build_ranges(Job *job, const Inventory *inventory, Work work, BuildRequest request)
{
	const Model *model = job->store->model;
	List *kept = inventory_without(inventory, work.dropped);
	FlatTable *flat = flat_table_read(job, ranges_to_array(work.ranges), list_length(work.ranges));
	List *formers = request.force || !rows_decide_cells(model)
						? NIL
						: maybe_unchanged(inventory, work.dropped, flat);

	/* The newest codes may be known only to a segment that is being replaced. */
	const Segment *latest = formers != NIL || inventory_latest(inventory, kept) != NULL
								? inventory_latest(inventory, inventory->segments)
								: NULL;
	bool cut = model->options.axis != NULL && (!request.by_hand || model->options.segment != NULL);
	List *cuts = cut ? cut_ranges(model, flat, work.ranges, kept, formers) : work.ranges;

	flat_table_encode(job, flat, latest);
	note_residue(inventory, work.dropped, latest == NULL);

	List *segments =
		segments_build(job, flat, ranges_to_array(cuts), list_length(cuts), latest, formers);

	foreach_ptr(Segment, segment, segments)
	{
		segment->is_gap = cut && segment->rows == 0;
		segment->fingerprints = sources_fingerprints(inventory->sources, segment->range);
		segment->written = 0;
		segment->needs_ledger = inventory->keeps_ledger;
	}
	return segments;
}

static int64
rows_of(List *segments)
{
	int64 rows = 0;

	foreach_ptr(Segment, segment, segments)
		rows += segment->rows;
	return rows;
}

/* Only a build of everything rids the dictionaries of deleted values, and this one nearly is. */
static bool
may_as_well_erase(const Inventory *inventory, BuildRequest request, Work work)
{
	const Trace *trace = inventory->pending.trace;
	int64 kept = rows_of(inventory_without(inventory, work.dropped));

	return !request.folds && range_holds(request.range, WHOLE_RANGE) &&
		   inventory->store->model->options.auto_refresh && inventory->ledger != NULL &&
		   (inventory->ledger->residue_since != 0 || (trace != NULL && trace->has_removals)) &&
		   kept > 0 && 2 * kept <= rows_of(work.dropped);
}

int64
cube_refresh(const Cube *cube, BuildRequest request)
{
	triggers_install(cube);
	data_tables_prepare(cube);

	List *lookups =
		stored_lookups_outdated(cube, request.force && range_holds(request.range, WHOLE_RANGE));
	Inventory *inventory = inventory_take(cube->store);

	inventory_trace(inventory);

	Work work = refresh_plan(inventory, request);

	if (may_as_well_erase(inventory, request, work))
	{
		request.force = true;
		work = refresh_plan(inventory, request);
	}

	List *kept = inventory_without(inventory, work.dropped);
	int64 id = 0;

	if (request.by_hand && request.range.end <= horizon_of(inventory))
		ereport(NOTICE, errmsg("range %s of cube \"%s\" is older than its retention",
							   range_show(cube->model->options.axis, request.range), cube->name));
	if (work.ranges != NIL || work.dropped != NIL || lookups != NIL)
	{
		layers_require_memory(cube->store, inventory->segments);

		Job *job = job_start(cube->store, "build", inventory->snapshot);
		List *added = NIL;

		if (work.ranges != NIL)
			added = build_ranges(job, inventory, work, request);
		stored_lookups_rebuild(job, lookups);
		inventory_publish(inventory, job, work.dropped, added);
		fold_into(inventory, kept, added);
		log_sweep();
		id = job_finish(job);
	}
	else
		fold_into(inventory, kept, NIL);
	inventory_release(inventory);
	return id;
}
