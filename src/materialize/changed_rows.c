/*
 * changed_rows.c
 *	  The flat rows of a fold, with their values numbered, and the rows that their sets need.
 */
#include "postgres.h"

#include "base/compat.h"
#include "materialize/changed_rows.h"

typedef struct Numberer
{
	Trace *trace;
	const Model *model;
	RowReader *reader;
	ExprState **attributes;
	ValueTable **values;
	List *changes;
	List *segments; /* theirs */
} Numberer;

/* A counted value that has left a segment. */
typedef struct Departure
{
	uint32 segment;
	uint32 number;
} Departure;

/* Of the row that is loaded. */
static uint32
number_of(const Numberer *numberer, int attribute)
{
	bool isnull;
	uint64 scratch;
	Datum value = row_evaluate(numberer->reader, numberer->attributes[attribute], &isnull);

	return isnull ? 0
				  : value_table_add(numberer->values[attribute],
									codec_encode(&numberer->model->attributes[attribute].codec,
												 value, &scratch));
}

static void
add_row(const Numberer *numberer, SegmentChanges *changes, const FlatRow *row, const Measure *only)
{
	int count = numberer->model->attribute_count;
	NumberedRow *numbered = palloc(sizeof(NumberedRow) + count * sizeof(uint32));

	numbered->row = row;
	numbered->only = only;
	for (int i = 0; i < count; i++)
		numbered->numbers[i] = number_of(numberer, i);
	changes->numbered = lappend(changes->numbered, numbered);
}

/* Returns their values, as Datums. */
static List *
list_departures(const Numberer *numberer, int attribute, ValueTable *departures)
{
	List *values = NIL;

	for (int i = 0; i < list_length(numberer->changes); i++)
		foreach_ptr(NumberedRow, each,
					((SegmentChanges *) list_nth(numberer->changes, i))->numbered)
		{
			Departure departure = {i, each->numbers[attribute]};
			uint32 known = value_table_count(departures);

			if (each->row->is_removed && departure.number != 0 &&
				value_table_add(departures, bytes_of(&departure, sizeof(departure))) > known)
				values = lappend(
					values, DatumGetPointer(codec_decode(
								&numberer->model->attributes[attribute].codec,
								value_table_get(numberer->values[attribute], departure.number))));
		}
	return values;
}

static void
add_remaining_rows(const Numberer *numberer, const Measure *measure)
{
	ValueTable *departures = value_table_create();
	List *values = list_departures(numberer, measure->attribute, departures);
	List *rows = NIL;

	if (values != NIL && !trace_rows_with(numberer->trace, measure->input, values, &rows))
	{
		for (uint32 i = 1; i <= value_table_count(departures); i++)
		{
			Departure departure;

			memcpy(&departure, value_table_get(departures, i).data, sizeof(departure));

			SegmentChanges *changes = list_nth(numberer->changes, (int) departure.segment);

			changes->lost_sets |= set_bit_of(measure);
		}
		return;
	}

	ExprState *filter = row_test(numberer->reader, numberer->model->filter);

	foreach_ptr(FlatRow, row, rows)
	{
		int segment = segment_holding(numberer->segments, row->position);

		row_load(numberer->reader, row);
		if (segment < 0 || !row_passes(numberer->reader, filter))
			continue;

		Departure departure = {segment, number_of(numberer, measure->attribute)};

		if (value_table_find(departures, bytes_of(&departure, sizeof(departure))) != 0)
			add_row(numberer, list_nth(numberer->changes, segment), row, measure);
	}
}

ValueTable **
changes_number(Trace *trace, List *changes)
{
	const Model *model = trace->tracer.model;
	Numberer numberer = {trace,
						 model,
						 trace->tracer.reader,
						 palloc(model->attribute_count * sizeof(ExprState *)),
						 palloc(model->attribute_count * sizeof(ValueTable *)),
						 .changes = changes};

	for (int i = 0; i < model->attribute_count; i++)
	{
		numberer.attributes[i] = row_expression(numberer.reader, model->attributes[i].expression);
		numberer.values[i] = value_table_create();
	}
	foreach_ptr(SegmentChanges, each, changes)
	{
		numberer.segments = lappend(numberer.segments, unconstify(Segment *, each->segment));
		foreach_ptr(FlatRow, row, each->rows)
		{
			row_load(numberer.reader, row);
			add_row(&numberer, each, row, NULL);
		}
	}
	foreach_ptr(Measure, measure, model->measures)
		if (measure->kind == &distinct_measure)
			add_remaining_rows(&numberer, measure);
	return numberer.values;
}
