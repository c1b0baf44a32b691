/*
 * holes.c
 *	  Ranges within a segment that are read from the sources, since their cells are in doubt.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"

#include "base/compat.h"
#include "model/axis_calendar.h"
#include "query/expr.h"
#include "scan/holes.h"

/* Every code is looked at, so there must not be many. */
#define MAX_LOCATING_CODES 65536

/* Each is a condition of the live query, which takes time to plan. */
#define MAX_HOLES_IN_SEGMENT 64

/* The shortest of a day or more, else the longest. */
static const TimeLevel *
locating_level(const Model *model, const Expr *column)
{
	const TimeLevel *chosen = NULL;

	foreach_ptr(TimeColumn, time, model->times)
		foreach_ptr(TimeLevel, level, equal(time->expression, column) ? time->levels : NIL)
			if (chosen == NULL || unit_length(&level->level.unit) >= USECS_PER_DAY)
				chosen = level;
	return chosen;
}

Locator
locator_create(const Store *store, const Segment *latest, Snapshot snapshot)
{
	const Model *model = store->model;
	Locator locator = {model->options.axis, .dimension = -1};

	if (locator.axis == NULL || list_length(axis_columns(locator.axis)) != 1)
		return locator;

	const Expr *column = linitial(axis_columns(locator.axis));
	const TimeLevel *level = locating_level(model, column);

	for (int i = 0; i < model->dimension_count; i++)
		if (equal(model->attributes[i].expression, column))
			locator.dimension = i;
	if (level != NULL && (locator.dimension < 0 || type_of(column) != DATEOID))
		locator = (Locator){locator.axis, level->dimension, true, .level = *level};
	if (locator.dimension >= 0)
		locator.dictionary = segment_dictionary(store, latest, locator.dimension, snapshot);
	if (locator.dictionary.code_limit > MAX_LOCATING_CODES)
		locator.dimension = -1;
	return locator;
}

/* From cut to cut.  EMPTY_RANGE if those are not positions, as far from the present they are not.
 */
static Range
positions_around(Locator *locator, int64 time)
{
	if (!time_is_ordinary(time))
		return EMPTY_RANGE;

	Range times = {level_cut_before(&locator->level.level, time).time,
				   level_cut_after(&locator->level.level, time + 1).time};
	Range positions = {timestamp_to_position(times.start), timestamp_to_position(times.end)};
	Range again = axis_times(locator->axis, positions);

	return again.start == times.start && again.end == times.end ? positions : EMPTY_RANGE;
}

Range
hole_at(Locator *locator, Range segment, int64 position)
{
	Range hole = {position, position + 1};

	if (locator->dimension < 0)
		return segment;
	if (locator->is_level && position != NULL_POSITION)
		hole = positions_around(locator, axis_times(locator->axis, hole).start);
	return range_is_empty(hole) ? segment : range_common(hole, segment);
}

/* EMPTY_RANGE if it has none that can be a hole. */
static Range
positions_of_code(Locator *locator, uint32 code)
{
	if (code == NULL_CODE)
		return NULL_RANGE;

	Datum value = dictionary_value(&locator->dictionary, code);

	if (!locator->is_level)
	{
		int64 position = axis_position(locator->axis, &value, &(bool){false});

		return (Range){position, position + 1};
	}

	int64 bucket = level_bucket_of_value(&locator->level, locator->dictionary.codec.type, value);

	return TIMESTAMP_NOT_FINITE(bucket)
			   ? EMPTY_RANGE
			   : positions_around(locator, level_bucket_start(&locator->level.level, bucket));
}

Range
hole_of_code(Locator *locator, Range segment, uint32 code)
{
	Range hole = range_common(positions_of_code(locator, code), segment);

	return range_is_empty(hole) ? segment : hole;
}

List *
holes_unite(List *set, List *more, List *segments)
{
	List *all = ranges_sorted(list_concat_copy(set, more));
	List *united = NIL;

	foreach_ptr(Segment, segment, segments)
	{
		List *own = ranges_within(all, segment->range);

		if (list_length(own) > MAX_HOLES_IN_SEGMENT)
			own = ranges_append(NIL, segment->range);
		foreach_ptr(Range, hole, own)
			united = ranges_extend(united, *hole);
	}
	return united;
}

CodeSet *
codes_outside(Locator *locator, Range segment, List *holes)
{
	CodeSet *codes = palloc0(sizeof(CodeSet));

	Assert(locator->dimension >= 0);
	for (uint32 code = NULL_CODE; code < locator->dictionary.code_limit; code++)
	{
		Range own = range_common(positions_of_code(locator, code), segment);

		CHECK_FOR_INTERRUPTS();
		if (range_is_empty(own) || !ranges_hold(holes, own.start))
			code_set_add(codes, code, code);
	}
	code_set_finish(codes);
	return codes;
}
