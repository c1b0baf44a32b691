/*
 * source_cells.c
 *	  What a segment's base cuboid should hold, from the sources.
 *
 * Every join is left to the executor, so this shares little with the build that it checks.
 */
#include "postgres.h"

#include "base/compat.h"
#include "verify/source_cells.h"
#include "flat/flat_query.h"
#include "flat/joins.h"

/* For a value that its dictionary lacks.  No cell has it. */
#define UNKNOWN_CODE (MAX_CODE_LIMIT + 1)

typedef struct CellMaker
{
	const Model *model;
	Coder coder;
	CellSink sink;
	void *receiver;

	List *joins;
	int *attribute_columns;
	int *measure_columns;

	int64 rows;
	CellBuffer *batch;
	uint64 *words; /* of one row */
} CellMaker;

static uint32
code_of(CellMaker *maker, int attribute, const Datum *values, const bool *nulls)
{
	const Codec *codec = &maker->model->attributes[attribute].codec;
	int column = maker->attribute_columns[attribute];
	uint64 scratch;

	if (nulls[column])
		return NULL_CODE;
	return maker->coder.code(maker->coder.argument, attribute,
							 codec_encode(codec, values[column], &scratch));
}

static void
start_measures(CellMaker *maker, const Datum *values, const bool *nulls)
{
	const int *column = maker->measure_columns;

	memset(maker->words, 0, maker->model->layout.count * sizeof(uint64));
	maker->words[ROWS_SLOT] = 1;
	foreach_ptr(Measure, measure, maker->model->measures)
	{
		Datum input = measure->kind->takes_codes
						  ? UInt32GetDatum(code_of(maker, measure->attribute, values, nulls))
						  : values[*column];

		measure_start(measure, input, nulls[*column++], maker->words, &maker->batch->states);
	}
}

static void
send_batch(CellMaker *maker)
{
	maker->rows += maker->batch->cells.count;
	maker->sink(maker->receiver, &maker->batch->cells);
	buffer_remove_first(maker->batch, maker->batch->cells.count);
}

static bool
add_row(void *receiver, const Datum *values, const bool *nulls)
{
	CellMaker *maker = receiver;

	start_measures(maker, values, nulls);

	int cell = buffer_add_words(maker->batch, maker->words);
	uint32 **keys = maker->batch->cells.keys;

	keys[UNMATCHED_KEY][cell] = 0;
	foreach_ptr(JoinColumns, join, maker->joins)
		if (nulls[join->match])
			keys[UNMATCHED_KEY][cell] |= source_bit(join->source);
	for (int i = 0; i < maker->model->dimension_count; i++)
		keys[UNMATCHED_KEY + 1 + i][cell] =
			code_of(maker, (int) maker->coder.key_order[i], values, nulls);
	if (cell + 1 == BATCH_CELLS || maker->batch->states.used > BATCH_CELLS * BLCKSZ)
		send_batch(maker);
	return true;
}

int64
source_cells_send(const Model *model, SourceQuery *query, Snapshot snapshot, Coder coder,
				  CellSink sink, void *receiver)
{
	List *attributes = NIL;
	List *inputs = NIL;

	for (int i = 0; i < model->attribute_count; i++)
		attributes = lappend(attributes, model->attributes[i].expression);
	foreach_ptr(Measure, measure, model->measures)
		inputs = lappend(inputs, measure->input);

	CellMaker state = {.model = model,
					   .coder = coder,
					   .sink = sink,
					   .receiver = receiver,
					   .batch = buffer_create(model->dimension_count + 1, &model->layout),
					   .words = palloc(model->layout.count * sizeof(uint64))};

	state.joins = join_columns(query, model, every_source(model) & ~source_bit(FACT_SOURCE));
	state.attribute_columns = source_query_columns(query, attributes);
	state.measure_columns = source_query_columns(query, inputs);
	source_query_run(query, snapshot, add_row, &state);
	if (state.batch->cells.count > 0)
		send_batch(&state);
	return state.rows;
}

static uint32
find_in_dictionary(void *dictionaries, int attribute, Bytes value)
{
	uint32 code = dictionary_find((Dictionary *) dictionaries + attribute, value);

	return code != NULL_CODE ? code : UNKNOWN_CODE;
}

void
source_cells_of_segment(const Store *store, const Segment *segment, const Segment *latest,
						Snapshot snapshot, CellSink sink, void *receiver)
{
	const Model *model = store->model;
	Dictionary *dictionaries = palloc(model->attribute_count * sizeof(Dictionary));

	for (int i = 0; i < model->attribute_count; i++)
		dictionaries[i] = segment_dictionary(store, latest, i, snapshot);
	source_cells_send(model, flat_query(model, every_source(model), &segment->range, 1), snapshot,
					  (Coder){find_in_dictionary, dictionaries, segment->key_order}, sink,
					  receiver);
}
