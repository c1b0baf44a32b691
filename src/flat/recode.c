/*
 * recode.c
 *	  From the numbers in a flat table to the codes of the cube's dictionaries.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "base/compat.h"
#include "flat/flat_table.h"

typedef struct Recoder
{
	const FlatTable *flat;
	const Range *ranges;
	int range_count;
	const int64 *key_order;

	uint32 **codes; /* by attribute, then by its key in a flat row */
	CellBuffer *rows;
	Cells recoded; /* it borrows the words of the rows */
} Recoder;

static BranchColumn *
branch_column(const FlatTable *flat, int attribute, const Branch **owner)
{
	foreach_ptr(Branch, branch, flat->branches)
		for (int i = 0; i < branch->column_count; i++)
			if (branch->columns[i].attribute == attribute)
			{
				*owner = branch;
				return &branch->columns[i];
			}
	return NULL;
}

static void
recode_branch_column(const Branch *branch, BranchColumn *column)
{
	uint32 *codes = value_run_codes(column->run);

	for (uint32 row = 0; row < branch->row_count; row++)
		column->codes[row] = codes[column->codes[row]];
	pfree(codes);
}

/* Returns the new code limit. */
static uint32
encode_attribute(FlatTable *flat, int attribute, Dictionary *dictionary)
{
	const Branch *branch;
	BranchColumn *column = branch_column(flat, attribute, &branch);
	List *runs = column != NULL ? list_make1(column->run) : NIL;
	uint32 code_limit = dictionary->code_limit;

	foreach_ptr(Slice, slice, column != NULL ? NIL : flat->slices)
		runs = lappend(runs, slice->values[attribute]);

	/* With no rows there is no segment that would know of new values. */
	if (flat->rows > 0)
		code_limit = dictionary_extend(dictionary, runs);
	if (column != NULL)
		recode_branch_column(branch, column);
	return code_limit;
}

int64
flat_table_encode(FlatTable *flat, const Segment *latest, int64 job)
{
	MemoryContext caller = MemoryContextSwitchTo(flat->context);
	int count = flat->cube->model->attribute_count;
	int64 added = 0;

	flat->generation = latest != NULL ? latest->generation : job;
	flat->code_limits = palloc(count * sizeof(int64));
	for (int i = 0; i < count; i++)
	{
		Dictionary dictionary = segment_dictionary(flat->cube, latest, i, flat->snapshot);

		dictionary.id.generation = flat->generation;
		flat->code_limits[i] = encode_attribute(flat, i, &dictionary);
		added += flat->code_limits[i] - dictionary.code_limit;
	}
	flat->version = latest != NULL && added == 0 ? latest->version : job;
	MemoryContextSwitchTo(caller);
	return added;
}

static void
number_ranges(const Recoder *recoder, uint32 *numbers)
{
	const Cells *rows = &recoder->rows->cells;
	const Range *ranges = recoder->ranges;
	int number = 0;

	for (int i = 0; i < rows->count; i++)
	{
		int64 position = (int64) ((uint64) rows->keys[FLAT_POSITION_HIGH][i] << 32 |
								  rows->keys[FLAT_POSITION_LOW][i]);

		if (position < ranges[number].start || position >= ranges[number].end)
			number = range_containing(ranges, recoder->range_count, position);
		numbers[i] = number;
	}
}

static void
recode_attribute(const Recoder *recoder, int attribute, uint32 *restrict to)
{
	const Cells *rows = &recoder->rows->cells;
	const uint32 *numbers = rows->keys[recoder->flat->attribute_keys[attribute]];
	const uint32 *codes = recoder->codes[attribute];

	for (int i = 0, count = rows->count; i < count; i++)
		to[i] = codes[numbers[i]];
}

static void
start_measure_of_codes(Recoder *recoder, const Measure *measure)
{
	CellBuffer *rows = recoder->rows;
	uint32 codes[BATCH_CELLS];
	uint64 words[MAX_MEASURE_SLOTS];

	recode_attribute(recoder, measure->attribute, codes);
	for (int i = 0, count = rows->cells.count; i < count; i++)
	{
		memset(words, 0, sizeof(words));
		if (codes[i] != NULL_CODE)
			measure->kind->start(measure, UInt32GetDatum(codes[i]), words, &rows->states);
		else
			buffer_words(rows, measure->nulls_slot)[i] = 1;
		for (int slot = 0; slot < measure->slot_count; slot++)
			buffer_words(rows, measure->first_slot + slot)[i] = words[slot];
	}
}

static void
recode_batch(Recoder *recoder)
{
	const Model *model = recoder->flat->cube->model;
	const Cells *rows = &recoder->rows->cells;
	uint32 **base_keys = recoder->recoded.keys + 1;

	recoder->recoded.count = rows->count;
	number_ranges(recoder, recoder->recoded.keys[0]);
	memcpy(base_keys[UNMATCHED_KEY], rows->keys[FLAT_UNMATCHED], rows->count * sizeof(uint32));
	for (int i = 0; i < model->dimension_count; i++)
		recode_attribute(recoder, (int) recoder->key_order[i], base_keys[UNMATCHED_KEY + 1 + i]);
	arena_free(&recoder->rows->states);
	foreach_ptr(Measure, measure, model->measures)
		if (measure->kind->takes_codes)
			start_measure_of_codes(recoder, measure);
}

static void
send_slice(Recoder *recoder, Slice *slice, CellSink sink, void *receiver)
{
	int attribute_count = recoder->flat->cube->model->attribute_count;

	for (int i = 0; i < attribute_count; i++)
		if (slice->values[i] != NULL)
			recoder->codes[i] = value_run_codes(slice->values[i]);
	while (run_read_cells(slice->rows, NULL, recoder->rows))
	{
		recode_batch(recoder);
		sink(receiver, &recoder->recoded);
	}
	run_close(slice->rows);
	for (int i = 0; i < attribute_count; i++)
		if (slice->values[i] != NULL)
			pfree(recoder->codes[i]);
}

void
flat_table_send(FlatTable *flat, const Range *ranges, int count, const int64 *key_order,
				CellSink sink, void *receiver)
{
	MemoryContext caller = MemoryContextSwitchTo(flat->context);
	const Model *model = flat->cube->model;
	CellBuffer *keys = buffer_create(model->dimension_count + 2, &model->layout);
	Recoder recoder = {.flat = flat,
					   .ranges = ranges,
					   .range_count = count,
					   .key_order = key_order,
					   .codes = palloc(model->attribute_count * sizeof(uint32 *)),
					   .rows = buffer_create(flat->key_count, &model->layout)};

	buffer_reserve(keys, BATCH_CELLS);
	recoder.recoded = keys->cells;
	recoder.recoded.words = recoder.rows->cells.words;
	foreach_ptr(Branch, branch, flat->branches)
		for (int i = 0; i < branch->column_count; i++)
			recoder.codes[branch->columns[i].attribute] = branch->columns[i].codes;
	foreach_ptr(Slice, slice, flat->slices)
		send_slice(&recoder, slice, sink, receiver);
	MemoryContextSwitchTo(caller);
}
