/*
 * prices.c
 *	  The bytes and the milliseconds of cubes that do not exist.
 */
#include "postgres.h"

#include <math.h>

#include "catalog/pg_type.h"
#include "utils/lsyscache.h"
#include "optimizer/optimizer.h"

#include "advice/prices.h"
#include "base/compat.h"
#include "base/sizes.h"
#include "model/aggregates.h"
#include "query/expr.h"

/* Cells are sorted, so the keys need only tell apart about those of one block. */
#define BLOCK_CELLS 300

#define SET_BYTES_PER_VALUE 2.5
#define SKETCH_BYTES_PER_ROW 4
#define SKETCH_BYTES 4096

/* What a trie takes for a value beside its bytes. */
#define TRIE_ENTRY_BYTES 3

/* In milliseconds. */
#define PAGE_TIME 0.002
#define ROW_TIME 0.00008
#define JOIN_TIME 0.00008
#define AGGREGATE_TIME 0.00005
#define GROUP_TIME 0.0003
#define START_TIME 0.4
#define CELL_TIME 0.000008
#define CELL_BYTE_TIME 0.0000005
#define RETURN_TIME 0.0002
#define RANK_TIME 0.00003

/* For one unit of a plan's cost.  An index is priced as if its pages came from a disk. */
#define INDEX_COST_TIME 0.0015

static bool
holds_set(const Aggref *aggregate)
{
	AggregateFamily family = aggregate_call(aggregate).family;

	return family == AGGREGATE_INTERSECTION ||
		   (aggregate->aggdistinct != NIL && family != AGGREGATE_EXTREME);
}

/* In one cell of so many rows.  The number of values stands for their range. */
static double
measure_bytes(const Fact *fact, int measure, double rows)
{
	const Aggref *aggregate = measure_aggregate(list_nth(fact->aggregates, measure));
	AggregateCall call = aggregate_call(aggregate);
	int input = fact->inputs[measure];
	double values = input >= 0 ? sample_values(fact->sample, input) : 1;
	Oid type = call.input != NULL ? getBaseType(type_of(call.input)) : INT8OID;
	double word = type == FLOAT4OID || type == FLOAT8OID
					  ? sizeof(float8)
					  : (log2(values) + log2(rows) + 4) / BITS_PER_BYTE;

	if (holds_set(aggregate))
		return 2 + Min(SET_BYTES_PER_VALUE * Min(rows, values), values / BITS_PER_BYTE + 16);
	switch (call.family)
	{
		case AGGREGATE_COUNT:
			return (1 + log2(rows)) / BITS_PER_BYTE;
		case AGGREGATE_SUM:
		case AGGREGATE_AVERAGE:
			return word;
		case AGGREGATE_EXTREME:
			return get_typbyval(type) || type == NUMERICOID || input < 0
					   ? word
					   : 2 + sample_width(fact->sample, input);
		case AGGREGATE_PERCENTILE:
			return 2 + Min(rows, values) * (word + 1);
		case AGGREGATE_COVARIANCE:
			return 6 * sizeof(float8);
		case AGGREGATE_OTHER:
			return 4 + (input >= 0 ? sample_width(fact->sample, input) : 0);
		case AGGREGATE_SKETCH:
			return Min(16 + SKETCH_BYTES_PER_ROW * rows, SKETCH_BYTES);
		default:
			return 3 * word;
	}
}

double
cuboid_bytes(const Fact *fact, const Bitmapset *columns, const Bitmapset *measures, double cells,
			 double rows)
{
	double key_bits = -log2(Max(cells / BLOCK_CELLS, 1));
	double cell_rows = Max(rows / cells, 1);
	double bytes = (2 + log2(cell_rows)) / BITS_PER_BYTE;

	for (int column = -1; (column = bms_next_member(columns, column)) >= 0;)
		key_bits += ceil(log2(Min(sample_values(fact->sample, column), cells) + 1));
	for (int measure = -1; (measure = bms_next_member(measures, measure)) >= 0;)
		bytes += measure_bytes(fact, measure, cell_rows);
	return cells * (bytes + Max(key_bits, 0) / BITS_PER_BYTE);
}

double
dictionary_bytes(const Fact *fact, const Bitmapset *columns, const Bitmapset *measures,
				 const Bitmapset *filter)
{
	Bitmapset *coded = bms_copy(columns);
	double bytes = 0;

	for (int measure = -1; (measure = bms_next_member(measures, measure)) >= 0;)
		if (fact->inputs[measure] >= 0 &&
			holds_set(measure_aggregate(list_nth(fact->aggregates, measure))))
			coded = bms_add_member(coded, fact->inputs[measure]);
	for (int column = -1; (column = bms_next_member(coded, column)) >= 0;)
		bytes += sample_cells(fact->sample, bms_make_singleton(column), filter) *
				 (sample_width(fact->sample, column) + TRIE_ENTRY_BYTES);
	return bytes;
}

double
scan_time(Oid relid)
{
	return (double) table_pages(relid) * PAGE_TIME;
}

/* What the level does with so many rows of its star, or of the scan. */
static double
time_above(const Form *form, double rows)
{
	return rows * (AGGREGATE_TIME * (1 + list_length(form->need->aggregates)) +
				   JOIN_TIME * form->need->other_inputs) +
		   form->returned * GROUP_TIME + form->other_pages * PAGE_TIME;
}

/* A plan that costs less than a scan of the fact table reads only a part of it. */
bool
is_found_by_index(const Form *form)
{
	return form->need->plan_cost > 0 &&
		   form->need->plan_cost <
			   form->fact->pages * seq_page_cost + form->fact->rows * cpu_tuple_cost / 2;
}

/* Every row meets the first join, and the conditions leave fewer for the others. */
double
table_time(const Form *form)
{
	int lookups = pg_popcount32(form->need->joined) - 1;
	double rows = form->fact->rows;
	double scanning = form->pages * PAGE_TIME + rows * ROW_TIME +
					  (lookups > 0 ? rows + (lookups - 1) * form->passing : 0) * JOIN_TIME +
					  time_above(form, form->passing);

	return is_found_by_index(form) ? Min(scanning, form->need->plan_cost * INDEX_COST_TIME)
								   : scanning;
}

double
cube_time(const Form *form, double cells, double bytes)
{
	double reading = START_TIME + cells * CELL_TIME + bytes * CELL_BYTE_TIME;
	double all = form->returned * RETURN_TIME + time_above(form, form->returned);
	double best =
		form->returned * RANK_TIME + form->need->groups_wanted * (RETURN_TIME + GROUP_TIME);

	return reading + (form->is_finished ? Min(all, best) : all);
}
