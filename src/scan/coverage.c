/*
 * coverage.c
 *	  The parts that an answer is the sum of, under one snapshot.
 */
#include "postgres.h"

#include <math.h>

#include "utils/fmgrprotos.h"

#include "base/compat.h"
#include "changes/log.h"
#include "freshness/freshness.h"
#include "measure/sum.h"
#include "model/stored_lookups.h"
#include "scan/coverage.h"
#include "freshness/source_state.h"

/* Returns the stored lookups that cannot be used. */
static SourceSet
find_stored_lookups(Holdings *holdings, const Cube *cube, const ScanRequest *request,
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
		holdings->lookups[source] = linitial(segments);
		needed &= ~source_bit(source);
	}
	return needed;
}

Holdings *
holdings_create(const Cube *cube, const ScanRequest *request, Snapshot snapshot)
{
	Holdings *holdings = palloc(sizeof(Holdings));
	SourceSet needed;

	/* A change to the lookup that the axis is of moves facts between segments. */
	*holdings =
		(Holdings){cube, snapshot, segment_index_open(cube->store, request->allow_stale, snapshot),
				   .sources = request->sources | axis_lookups(cube->model),
				   .dimensions = request_dimensions(request, cube->model, &needed)};
	holdings->ledger = request->allow_stale ? NULL : ledger_read(cube->id, snapshot);
	holdings->latest = ledger_latest(holdings->ledger, cube->store, holdings->segments.latest);
	holdings->unusable_lookups = find_stored_lookups(holdings, cube, request, needed, snapshot);
	return holdings;
}

int64
holdings_pending(const Holdings *holdings, SourceSet sources, int64 limit)
{
	const Model *model = holdings->cube->model;
	int64 count = 0;

	for (int source = 0; holdings->ledger != NULL && source < model->source_count; source++)
		if (holdings->sources & sources & source_bit(source))
			count += log_estimate(feed_of(model->sources[source].relid), &holdings->ledger->cursor,
								  limit);
	return count;
}

Dictionary
holdings_dictionary(const Holdings *holdings, int attribute)
{
	const Cube *cube = holdings->cube;
	int source = attribute_lookup(cube->model, attribute);
	const Source *lookup = &cube->model->sources[source];
	const Segment *segment = holdings->lookups[source];

	if (source == FACT_SOURCE)
		return segment_dictionary(cube->store, holdings->latest, attribute, holdings->snapshot);
	return segment_dictionary(
		cube_lookup_store(cube, source), segment != NULL && segment->rows > 0 ? segment : NULL,
		list_length(lookup->hosts) + attribute - lookup->first_column, holdings->snapshot);
}

/* sum(a - b) is sum(a) - sum(b) if neither is ever null and no row's difference overflows. */
static bool
terms_add_up(const Model *model, const Segment *segment, const ScanColumn *column)
{
	double magnitude = 0;

	foreach_int(term, column->terms)
	{
		const Measure *sum = list_nth(model->measures, abs(term) - 1);

		if (segment->slot_extents[sum->nulls_slot] != 0 && list_length(column->terms) > 1)
			return false;
		magnitude += sum_input_magnitude(sum, segment->slot_extents);
	}
	foreach_node(Const, shift, column->shifts)
		magnitude += fabs(DatumGetFloat8(DirectFunctionCall1(numeric_float8, shift->constvalue)));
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

static bool
corrected_terms_add_up(const Holdings *holdings, const ScanRequest *request, const Segment *segment)
{
	foreach_ptr(Correction, correction, ledger_corrections(holdings->ledger, segment))
		if (!all_terms_add_up(holdings->cube->model, request, &correction->cells))
			return false;
	return all_terms_add_up(holdings->cube->model, request, segment);
}

static void
note_unusable(Focus *focus, const Segment *segment, Staleness staleness)
{
	if (segment->rows > 0)
		focus->stale_sources |= staleness.written | staleness.altered;
	focus->stale_elsewhere |=
		(staleness.altered | (staleness.written & ~source_bit(FACT_SOURCE))) != 0;
	focus->stale_rows += (double) segment->rows;
}

static void
note_usable(Focus *focus, Segment *segment, List *corrections)
{
	focus->usable = lappend(focus->usable, segment);
	focus->usable_rows += (double) segment->rows;
	foreach_ptr(Correction, correction, corrections)
	{
		focus->usable_rows += (double) correction->cells.rows;
		focus->has_removed_cells |= correction->removed > 0;
	}
}

Focus *
focus_create(const Holdings *holdings, const ScanRequest *request, Range wanted)
{
	const Cube *cube = holdings->cube;
	List *partitions = source_partitions(cube->store, FACT_SOURCE, wanted);
	List *segments = segment_index_find(&holdings->segments, wanted, holdings->snapshot);
	Staleness *staleness = request->allow_stale
							   ? palloc0(list_length(segments) * sizeof(Staleness))
							   : segments_staleness(cube->store, segments, holdings->sources,
													wanted, holdings->snapshot);
	Focus *focus = palloc(sizeof(Focus));
	int64 covered = wanted.start;

	*focus = (Focus){wanted,
					 .partitions = partitions,
					 .segment_count = list_length(segments),
					 .outside_count = holdings->segments.filled_count,
					 .stale_sources = holdings->unusable_lookups,
					 .stale_elsewhere = holdings->unusable_lookups != 0};
	for (int i = 0; i < focus->segment_count; i++)
	{
		Segment *segment = list_nth(segments, i);

		staleness[i].written |= holdings->untraced;
		if (!request->allow_stale && !ledger_vouches(holdings->ledger, segment))
			staleness[i].altered = holdings->sources;

		bool is_stored = holdings->unusable_lookups == 0 &&
						 segment->format == cube->model->format && !is_stale(staleness[i]);

		focus->outside_count -= segment->rows > 0;
		if (!is_stored || !corrected_terms_add_up(holdings, request, segment))
		{
			note_unusable(focus, segment, staleness[i]);
			focus->terms_fail |= is_stored;
			continue;
		}
		focus->uncovered = ranges_append(focus->uncovered, (Range){covered, segment->range.start});
		covered = segment->range.end;
		note_usable(focus, segment, ledger_corrections(holdings->ledger, segment));
	}
	focus->uncovered =
		request->allow_stale ? NIL : ranges_append(focus->uncovered, (Range){covered, wanted.end});
	return focus;
}

void
focus_declare_read(const Focus *focus, const Holdings *holdings)
{
	if (focus->usable == NIL)
		return;
	segments_declare_read(holdings->cube->store, focus->usable, holdings->sources, focus->wanted,
						  holdings->snapshot);
	foreach_ptr(Store, store, holdings->cube->lookups)
		if (holdings->lookups[store->lookup] != NULL)
			segments_declare_read(
				store, list_make1(unconstify(Segment *, holdings->lookups[store->lookup])),
				source_bit(FACT_SOURCE), WHOLE_RANGE, holdings->snapshot);
}

static void
add_live_part(Coverage *coverage, LivePart part)
{
	if (part.ranges != NIL)
		coverage->live = lappend(coverage->live, memcpy(palloc(sizeof(part)), &part, sizeof(part)));
}

/* Elsewhere a split bucket's rows are read with their dirty range, or are not wanted. */
static List *
split_times_in_segments(const Coverage *coverage, Periods *periods)
{
	List *split = periods_split_times(periods);
	List *kept = NIL;
	int next = 0;

	foreach_ptr(Segment, segment, split != NIL ? coverage->focus->usable : NIL)
	{
		Range times = segment_times(coverage->holdings->cube->model, segment, periods);

		bool has_cells =
			segment->rows > 0 || ledger_corrections(coverage->holdings->ledger, segment) != NIL;

		for (; has_cells && next < list_length(split) &&
			   ((Range *) list_nth(split, next))->start < times.end;
			 next++)
			if (range_meets(*(Range *) list_nth(split, next), times))
				kept = lappend(kept, list_nth(split, next));
	}
	return kept;
}

static void
add_time(Coverage *coverage, Periods *periods)
{
	const Holdings *holdings = coverage->holdings;
	LivePart split = {list_nth(holdings->cube->model->times, periods->time),
					  .ranges = split_times_in_segments(coverage, periods)};
	double scale = periods_scale(periods);

	if (split.ranges != NIL)
		split.rows = scale * (double) periods->split_buckets * holdings->segments.rows /
					 (double) Max(finest_rung(periods)->timeline->bucket_count, 1);
	add_live_part(coverage, split);
	coverage->periods = lappend(coverage->periods, periods);
	coverage->filters = list_difference_ptr(coverage->filters, periods->uses->decided);
	coverage->split_rows += split.rows;
	coverage->period_count *= Max(scale * (periods->count - SPECIAL_PERIODS), 1);
}

static double
sampling_scale(const Coverage *coverage)
{
	double scale = 1;

	foreach_ptr(Periods, periods, coverage->periods)
		scale *= periods_scale(periods);
	return scale;
}

static Dictionary
dictionary_of(int attribute, const void *holdings)
{
	return holdings_dictionary(holdings, attribute);
}

static List *
live_ranges(const Focus *focus, List *holes)
{
	if (holes == NIL)
		return focus->uncovered;
	return ranges_within(ranges_sorted(list_concat_copy(focus->uncovered, holes)), focus->wanted);
}

/* "like" has all but what segment_parts() fills in. */
static List *
piece_parts(const Coverage *coverage, const Question *question, const Segment *piece,
			StoredPart like)
{
	const Model *model = question->cube->model;
	CuboidId dimensions = coverage->holdings->dimensions;
	int located = coverage->locator != NULL ? coverage->locator->dimension : -1;

	if (located >= 0 && (like.kept != NULL || (like.correction && like.correction->removed > 0)))
		dimensions |= dimension_bit(located, model->dimension_count);

	List *parts =
		like.correction != NULL && piece->cuboid_count == 1
			? uncubed_part(piece, dimensions, question->is_estimate ? NIL : coverage->periods)
			: segment_parts(model, piece, dimensions, coverage->periods, question->request->cuboid);

	foreach_ptr(StoredPart, part, parts)
	{
		part->owner = like.owner;
		part->correction = like.correction;
		part->kept = like.kept;
	}
	return parts;
}

static void
add_stored_parts(Coverage *coverage, const Question *question)
{
	List *of_segments = NIL;

	for (int i = 0; i < list_length(coverage->focus->usable); i++)
	{
		const Segment *segment = list_nth(coverage->focus->usable, i);
		List *holes = ranges_within(coverage->caution.holes, segment->range);
		StoredPart like = {.owner = i};

		if (holes != NIL && range_holds(*(Range *) linitial(holes), segment->range))
			continue;
		if (holes != NIL)
			like.kept = codes_outside(coverage->locator, segment->range, holes);
		if (segment->rows > 0)
			of_segments = list_concat(of_segments, piece_parts(coverage, question, segment, like));
		foreach_ptr(Correction, correction, ledger_corrections(coverage->holdings->ledger, segment))
		{
			like.correction = correction;
			coverage->stored = list_concat(
				coverage->stored, piece_parts(coverage, question, &correction->cells, like));
		}
	}
	coverage->stored = list_concat(coverage->stored, of_segments);
}

Coverage *
coverage_create(const Holdings *holdings, const Focus *focus, const Question *question,
				Caution caution)
{
	const Model *model = holdings->cube->model;
	Coverage *coverage = palloc(sizeof(Coverage));

	*coverage = (Coverage){
		holdings,		   focus,			.filters = question->filters, .caution = caution,
		.period_count = 1, .shard_share = 1};
	if (caution.locates)
	{
		coverage->locator = palloc(sizeof(Locator));
		*coverage->locator =
			locator_create(holdings->cube->store, holdings->latest, holdings->snapshot);
	}
	add_live_part(coverage, (LivePart){.ranges = live_ranges(focus, caution.holes)});
	for (int time = 0; time < list_length(model->times) && focus->usable_rows > 0; time++)
	{
		Periods *periods = periods_create(question, time, dictionary_of, holdings);

		if (periods != NULL)
			add_time(coverage, periods);
	}
	add_stored_parts(coverage, question);
	foreach_ptr(StoredPart, part, coverage->stored)
	{
		coverage->cells +=
			Min(part->cells * sampling_scale(coverage), (double) part->cuboid->cells);
		coverage->stored_rows +=
			part->share * (double) part->segment->rows * sampling_scale(coverage);
	}
	return coverage;
}

bool
coverage_stores(const Coverage *coverage, int64 position)
{
	const Focus *focus = coverage->focus;

	return position >= focus->wanted.start && position < focus->wanted.end &&
		   segment_holding(focus->usable, position) >= 0 &&
		   !ranges_hold(coverage->caution.holes, position);
}

Periods *
coverage_periods(const Coverage *coverage, int time)
{
	foreach_ptr(Periods, periods, coverage->periods)
		if (periods->time == time)
			return periods;
	return NULL;
}

double
coverage_share(const Coverage *coverage)
{
	return Max(coverage->focus->usable_rows + coverage->focus->stale_rows, 1) /
		   Max(coverage->holdings->segments.rows, 1);
}

const StoredPart *
coverage_main_part(const Coverage *coverage)
{
	const StoredPart *largest = NULL;

	foreach_ptr(StoredPart, part, coverage->stored)
		if (largest == NULL || part->share * (double) part->segment->rows >
								   largest->share * (double) largest->segment->rows)
			largest = part;
	return largest;
}

CuboidId
coverage_cuboid(const Coverage *coverage)
{
	const StoredPart *largest = coverage_main_part(coverage);

	return largest != NULL ? largest->cuboid->id : coverage->holdings->dimensions;
}

List *
focus_newcomers(const Focus *focus, const Cube *cube)
{
	List *partitions = source_partitions(cube->store, FACT_SOURCE, focus->wanted);

	return equal(partitions, focus->partitions)
			   ? NIL
			   : list_difference_oid(partitions, focus->partitions);
}
