/*
 * recount.c
 *	  What a segment's base cuboid should hold, from the sources.
 *
 * Every join is left to the executor, so this shares little with the build that it checks.
 */
#include "postgres.h"

#include "base/compat.h"
#include "build/recount.h"
#include "flat/flat_table.h"

/* For a value that its dictionary lacks.  No cell has it. */
#define UNKNOWN_CODE (MAX_CODE_LIMIT + 1)

typedef struct Recount
{
	const Model *model;
	const Segment *segment;
	CellSink sink;
	void *receiver;

	List *joins;
	int *attribute_columns;
	int *measure_columns;
	Dictionary *dictionaries;

	CellBuffer *batch;
	uint64 *words; /* of one row */
} Recount;

static uint32
code_of(Recount *recount, int attribute, const Datum *values, const bool *nulls)
{
	Dictionary *dictionary = &recount->dictionaries[attribute];
	int column = recount->attribute_columns[attribute];
	uint64 scratch;

	if (nulls[column])
		return NULL_CODE;

	uint32 code =
		dictionary_find(dictionary, codec_encode(&dictionary->codec, values[column], &scratch));

	return code != NULL_CODE ? code : UNKNOWN_CODE;
}

static void
start_measures(Recount *recount, const Datum *values, const bool *nulls)
{
	const int *column = recount->measure_columns;

	memset(recount->words, 0, recount->model->layout.count * sizeof(uint64));
	recount->words[ROWS_SLOT] = 1;
	foreach_ptr(Measure, measure, recount->model->measures)
	{
		Datum input = measure->kind->takes_codes
						  ? UInt32GetDatum(code_of(recount, measure->attribute, values, nulls))
						  : values[*column];

		measure_start(measure, input, nulls[*column++], recount->words, &recount->batch->states);
	}
}

static void
send_batch(Recount *recount)
{
	recount->sink(recount->receiver, &recount->batch->cells);
	buffer_remove_first(recount->batch, recount->batch->cells.count);
}

static bool
add_row(void *receiver, const Datum *values, const bool *nulls)
{
	Recount *recount = receiver;

	start_measures(recount, values, nulls);

	int cell = buffer_add_words(recount->batch, recount->words);
	uint32 **keys = recount->batch->cells.keys;

	keys[UNMATCHED_KEY][cell] = 0;
	foreach_ptr(JoinColumns, join, recount->joins)
		if (nulls[join->match])
			keys[UNMATCHED_KEY][cell] |= source_bit(join->source);
	for (int i = 0; i < recount->model->dimension_count; i++)
		keys[UNMATCHED_KEY + 1 + i][cell] =
			code_of(recount, (int) recount->segment->key_order[i], values, nulls);
	if (cell + 1 == BATCH_CELLS || recount->batch->states.used > BATCH_CELLS * BLCKSZ)
		send_batch(recount);
	return true;
}

void
recount_segment(const Cube *cube, const Segment *segment, Snapshot snapshot, CellSink sink,
				void *receiver)
{
	const Model *model = cube->model;
	SourceQuery *query = flat_query(model, every_source(model), &segment->range, 1);
	Recount recount = {
		.model = model,
		.segment = segment,
		.sink = sink,
		.receiver = receiver,
		.joins = join_columns(query, model, every_source(model) & ~source_bit(FACT_SOURCE)),
		.attribute_columns = palloc(model->attribute_count * sizeof(int)),
		.dictionaries = palloc(model->attribute_count * sizeof(Dictionary)),
		.batch = buffer_create(model->dimension_count + 1, &model->layout),
		.words = palloc(model->layout.count * sizeof(uint64))};
	List *inputs = NIL;

	for (int i = 0; i < model->attribute_count; i++)
	{
		recount.attribute_columns[i] = source_query_column(query, model->attributes[i].expression);
		recount.dictionaries[i] =
			segment_dictionary(cube, segment->rows > 0 ? segment : NULL, i, snapshot);
	}
	foreach_ptr(Measure, measure, model->measures)
		inputs = lappend(inputs, measure->input);
	recount.measure_columns = source_query_columns(query, inputs);
	source_query_run(query, snapshot, add_row, &recount);
	send_batch(&recount);
}
