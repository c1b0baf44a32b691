/*
 * recode.c
 *	  From the numbers in slices to the codes of the cube's dictionaries.
 */
#include "postgres.h"

#include "utils/memutils.h"

#include "base/compat.h"
#include "catalog/segment.h"
#include "flat/density.h"
#include "flat/recode.h"

typedef struct CodeMap
{
	int key;
	uint32 *codes; /* by the value of that key in a flat row */
} CodeMap;

typedef struct Recoder
{
	const RecodeRequest *request;
	CodeMap *maps; /* by attribute */

	CellBuffer *rows;
	Cells recoded; /* it borrows the words of the rows */
} Recoder;

static void
load_map(CodeMap *map, FileSet *files, const Coding *coding)
{
	if (map->codes != NULL)
		pfree(map->codes);
	*map = (CodeMap){coding->key, value_run_codes(files, &coding->values)};
	if (coding->numbers.records == 0)
		return;

	Bytes record = parked_record(files, coding->numbers);
	uint32 *by_row = (uint32 *) record.data;

	for (size_t row = 0; row < record.length / sizeof(uint32); row++)
		by_row[row] = map->codes[by_row[row]];
	pfree(map->codes);
	map->codes = by_row;
}

static void
number_ranges(const Recoder *recoder, uint32 *numbers)
{
	const Cells *rows = &recoder->rows->cells;
	const Range *ranges = recoder->request->ranges;
	int number = 0;

	if (recoder->request->range_count == 1)
	{
		memset(numbers, 0, rows->count * sizeof(uint32));
		return;
	}
	for (int i = 0; i < rows->count; i++)
	{
		int64 position = (int64) ((uint64) rows->keys[FLAT_POSITION_HIGH][i] << 32 |
								  rows->keys[FLAT_POSITION_LOW][i]);

		if (position < ranges[number].start || position >= ranges[number].end)
			number = range_containing(ranges, recoder->request->range_count, position);
		numbers[i] = number;
	}
}

static void
recode_attribute(const Recoder *recoder, int attribute, uint32 *to)
{
	const Cells *rows = &recoder->rows->cells;
	const CodeMap *map = &recoder->maps[attribute];

	gather_keys(map->codes, rows->keys[map->key], rows->count, to);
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
recode_keys(Recoder *recoder, int key_count)
{
	const Cells *rows = &recoder->rows->cells;
	uint32 **base_keys = recoder->recoded.keys + 1;

	recoder->recoded.count = rows->count;
	number_ranges(recoder, recoder->recoded.keys[0]);
	memcpy(base_keys[UNMATCHED_KEY], rows->keys[FLAT_UNMATCHED], rows->count * sizeof(uint32));
	for (int key = UNMATCHED_KEY + 1; key + 1 < key_count; key++)
		recode_attribute(recoder, (int) recoder->request->key_order[key - 1], base_keys[key]);
}

static void
recode_batch(Recoder *recoder)
{
	const RecodeRequest *request = recoder->request;
	uint32 own[BATCH_CELLS];

	if (request->share != NULL)
	{
		recode_keys(recoder, request->deciding_keys);
		buffer_keep(recoder->rows, own, share_select(request->share, &recoder->recoded, own));
	}
	recode_keys(recoder, recoder->recoded.key_count);
	arena_free(&recoder->rows->states);
	foreach_ptr(Measure, measure, request->model->measures)
		if (measure->kind->takes_codes)
			start_measure_of_codes(recoder, measure);
}

static void
send_slice(Recoder *recoder, const Slice *slice, bool is_sample, CellSink sink, void *receiver)
{
	const RecodeRequest *request = recoder->request;
	Run *run =
		run_open(request->files, is_sample ? slice->sample : slice->rows, &request->model->layout);

	for (int i = 0; i < request->model->attribute_count; i++)
		if (slice->codings[i].key != 0)
			load_map(&recoder->maps[i], request->files, &slice->codings[i]);
	recoder->rows = buffer_create(run->key_count, run->layout);
	recoder->recoded.words = recoder->rows->cells.words;
	while (run_read_cells(run, NULL, recoder->rows))
	{
		recode_batch(recoder);
		if (recoder->recoded.count > 0)
			sink(receiver, &recoder->recoded);
	}
	buffer_free(recoder->rows);
	run_close(run);
}

void
flat_recode(const RecodeRequest *request, bool is_sample, CellSink sink, void *receiver)
{
	MemoryContext context =
		AllocSetContextCreate(CurrentMemoryContext, "cuboid recoding", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(context);
	const Model *model = request->model;
	CellBuffer *keys = buffer_create(model->dimension_count + 2, &model->layout);
	Recoder recoder = {.request = request,
					   .maps = palloc0(model->attribute_count * sizeof(CodeMap))};
	Spool *slices = spool_open(request->files, request->slices);

	buffer_reserve(keys, BATCH_CELLS);
	recoder.recoded = keys->cells;
	for (Bytes slice; spool_read(slices, &slice);)
		send_slice(&recoder, (const Slice *) slice.data, is_sample, sink, receiver);
	spool_close(slices);
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(context);
}
