/*
 * coverage.c
 *	  Which rows come from stored cuboids, and which from the sources, under one snapshot.
 */
#include "postgres.h"

#include <math.h>

#include "base/compat.h"
#include "freshness/freshness.h"
#include "measure/sum.h"
#include "model/stored_lookups.h"
#include "scan/coverage.h"

/* sum(a - b) is sum(a) - sum(b) if neither is ever null and no row's difference overflows. */
static bool
terms_add_up(const Model *model, const Segment *segment, const ScanColumn *column)
{
	double magnitude = 0;

	foreach_int(term, column->terms)
	{
		const Measure *sum = list_nth(model->measures, abs(term) - 1);

		if (segment->slot_extents[sum->nulls_slot] != 0)
			return false;
		magnitude += sum_input_magnitude(sum, segment->slot_extents);
	}
	return column->term_bits == 0 || magnitude < ldexp(1 - 1e-9, column->term_bits - 1) - 1;
}

static bool
all_terms_add_up(const Model *model, const ScanRequest *request, const Segment *segment)
{
	foreach_ptr(ScanColumn, column, request->columns)
		if (segment->rows > 0 && !terms_add_up(model, segment, column))
			return false;
	return true;
}

static const StoredCuboid *
cheapest_cuboid(const Segment *segment, CuboidId dimensions, int64 preferred)
{
	const StoredCuboid *best = &segment->cuboids[0];

	for (int i = 0; i < segment->cuboid_count; i++)
	{
		const StoredCuboid *cuboid = &segment->cuboids[i];

		if (!cuboid_covers(cuboid->id, dimensions))
			continue;
		if ((int64) cuboid->id == preferred)
			return cuboid;
		if (cuboid->cells < best->cells ||
			(cuboid->cells == best->cells && cuboid_width(cuboid->id) < cuboid_width(best->id)))
			best = cuboid;
	}
	return best;
}

static void
add_part(Coverage *coverage, const Segment *segment, const StoredCuboid *cuboid)
{
	coverage->parts[coverage->part_count++] = (Part){segment, cuboid};
	coverage->cells += (double) cuboid->cells;
	coverage->usable_rows += (double) segment->rows;
	coverage->unmatched |= segment->unmatched;
}

/* Returns the stored lookups that cannot be used. */
static SourceSet
find_stored_lookups(Coverage *coverage, const Cube *cube, const ScanRequest *request,
					SourceSet needed, Snapshot snapshot)
{
	foreach_ptr(Store, store, cube->lookups)
	{
		int source = store->lookup;
		List *segments = (needed & source_bit(source)) ? segments_read(store, snapshot) : NIL;

		if (segments == NIL || ((Segment *) linitial(segments))->format != store->model->format ||
			(!request->allow_stale &&
			 is_stale(*segments_staleness(store, segments, source_bit(FACT_SOURCE), WHOLE_RANGE,
										  snapshot))))
			continue;
		coverage->lookups[source] = linitial(segments);
		needed &= ~source_bit(source);
	}
	return needed;
}

Coverage *
coverage_create(const Cube *cube, const ScanRequest *request, Snapshot snapshot)
{
	Coverage *coverage = palloc0(sizeof(Coverage));
	SourceSet needed;

	coverage->all = segment_index_open(cube->store, request->allow_stale, snapshot);
	coverage->dimensions = request_dimensions(request, cube->model, &needed);
	coverage->unusable_lookups = find_stored_lookups(coverage, cube, request, needed, snapshot);
	coverage->wanted = EMPTY_RANGE;
	return coverage;
}

static void
add_live(Coverage *coverage, const ScanRequest *request, Range range)
{
	if (!range_is_empty(range) && !request->allow_stale)
		coverage->live[coverage->live_count++] = range;
}

static void
clear_focus(Coverage *coverage)
{
	memset(&coverage->wanted, 0, sizeof(Coverage) - offsetof(Coverage, wanted));
	coverage->outside_count = coverage->all.filled_count;
	coverage->stale_sources = coverage->unusable_lookups;
	coverage->stale_elsewhere = coverage->unusable_lookups != 0;
}

void
coverage_focus(Coverage *coverage, const Cube *cube, const ScanRequest *request, Range wanted,
			   Snapshot snapshot)
{
	List *segments = segment_index_find(&coverage->all, wanted, snapshot);
	Staleness *staleness =
		request->allow_stale
			? NULL
			: segments_staleness(cube->store, segments, request->sources, wanted, snapshot);
	int64 covered = wanted.start;

	clear_focus(coverage);
	coverage->wanted = wanted;
	coverage->segment_count = list_length(segments);
	coverage->parts = palloc(coverage->segment_count * sizeof(Part));
	coverage->live = palloc((coverage->segment_count + 1) * sizeof(Range));
	for (int i = 0; i < coverage->segment_count; i++)
	{
		Segment *segment = list_nth(segments, i);
		bool is_stored = coverage->unusable_lookups == 0 &&
						 segment->format == cube->model->format &&
						 (staleness == NULL || !is_stale(staleness[i]));

		coverage->outside_count -= segment->rows > 0;
		if (!is_stored || !all_terms_add_up(cube->model, request, segment))
		{
			if (staleness != NULL && segment->rows > 0)
				coverage->stale_sources |= staleness[i].written | staleness[i].altered;
			coverage->stale_elsewhere |=
				staleness != NULL &&
				(staleness[i].altered | (staleness[i].written & ~source_bit(FACT_SOURCE))) != 0;
			coverage->terms_fail |= is_stored;
			coverage->stale_rows += (double) segment->rows;
			continue;
		}
		add_live(coverage, request, (Range){covered, segment->range.start});
		covered = segment->range.end;
		coverage->usable = lappend(coverage->usable, segment);
		if (segment->rows > 0)
			add_part(coverage, segment,
					 cheapest_cuboid(segment, coverage->dimensions, request->cuboid));
	}
	add_live(coverage, request, (Range){covered, wanted.end});
}

void
coverage_declare_read(const Coverage *coverage, const Cube *cube, const ScanRequest *request,
					  Snapshot snapshot)
{
	if (request->allow_stale || coverage->usable == NIL)
		return;
	segments_declare_read(cube->store, coverage->usable, request->sources, coverage->wanted,
						  snapshot);
	foreach_ptr(Store, store, cube->lookups)
		if (coverage->lookups[store->lookup] != NULL)
			segments_declare_read(
				store, list_make1(unconstify(Segment *, coverage->lookups[store->lookup])),
				source_bit(FACT_SOURCE), WHOLE_RANGE, snapshot);
}

double
coverage_share(const Coverage *coverage)
{
	return Max(coverage->usable_rows + coverage->stale_rows, 1) / Max(coverage->all.rows, 1);
}

CuboidId
coverage_cuboid(const Coverage *coverage)
{
	const Part *largest = NULL;

	for (int i = 0; i < coverage->part_count; i++)
		if (largest == NULL || coverage->parts[i].segment->rows > largest->segment->rows)
			largest = &coverage->parts[i];
	return largest != NULL ? largest->cuboid->id : coverage->dimensions;
}

Dictionary
coverage_dictionary(const Coverage *coverage, const Cube *cube, int attribute, Snapshot snapshot)
{
	int source = attribute_lookup(cube->model, attribute);
	const Source *lookup = &cube->model->sources[source];
	const Segment *segment = coverage->lookups[source];

	if (source == FACT_SOURCE)
		return segment_dictionary(cube->store, coverage->all.latest, attribute, snapshot);
	return segment_dictionary(
		cube_lookup_store(cube, source), segment != NULL && segment->rows > 0 ? segment : NULL,
		list_length(lookup->hosts) + attribute - lookup->first_column, snapshot);
}
