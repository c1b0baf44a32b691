/*
 * scan.c
 *	  Reading the sources into slices of flat rows.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/guc.h"
#include "utils/snapmgr.h"

#include "base/compat.h"
#include "flat/branch.h"
#include "flat/density.h"
#include "flat/filtered_orphans.h"
#include "flat/lookup_key.h"
#include "flat/orphans.h"
#include "flat/scan.h"

/* A batch ends early once it has seen this many bytes of values and states. */
#define BATCH_BYTES ((size_t) 1024 * 1024)

#define ROWS_PER_SAMPLE 512

#define MIN_WORK_MEM 64

typedef struct Probe
{
	const Branch *branch;
	JoinColumns join;
} Probe;

/* An attribute that is not in a branch. */
typedef struct Encoder
{
	int attribute;
	int column;
	const Codec *codec;
	ValueTable *values;
	Bytes *pending; /* by row of the batch; without data for NULL */
	uint64 *integers;
} Encoder;

typedef struct MeasureInput
{
	const Measure *measure;
	int column;
} MeasureInput;

typedef struct FlatScan
{
	const ScanRequest *request;
	const Model *model;
	MemoryContext context;

	/* Where a row of the query has what. */
	int axis_column_count;
	const int *axis_columns;
	List *joins;
	int probe_count;
	Probe *probes;
	int encoder_count;
	Encoder *encoders;
	int input_count;
	MeasureInput *inputs;

	int64 rows;
	DensityMap *densities;
	Orphans *orphans;
	Spool *slices;
	int slice_count;
	uint64 *words; /* of one row */
	CellBuffer *batch;
	Arena pending; /* copies of its values that are not passed by value */
	Run *slice;	   /* NULL before its first row */
	Run *sample;
} FlatScan;

static size_t
slice_bytes(const FlatScan *scan)
{
	size_t bytes = 0;

	for (int i = 0; i < scan->encoder_count; i++)
		bytes += value_table_memory(scan->encoders[i].values);
	return bytes;
}

static void
end_slice(FlatScan *scan)
{
	Slice *slice = palloc0(slice_size(scan->model));
	int key = FLAT_FIXED_KEYS;

	slice->rows = run_park(scan->slice);
	slice->sample = run_park(scan->sample);
	for (const Probe *probe = scan->probes; probe < scan->probes + scan->probe_count;
		 probe++, key++)
		for (int i = 0; scan->slice_count == 0 && i < probe->branch->column_count; i++)
		{
			const BranchColumn *column = &probe->branch->columns[i];

			slice->codings[column->attribute] = column->coding;
			slice->codings[column->attribute].key = key;
		}
	for (Encoder *encoder = scan->encoders; encoder < scan->encoders + scan->encoder_count;
		 encoder++)
	{
		slice->codings[encoder->attribute] = (Coding){
			.key = key++, .values = value_run_create(scan->request->files, encoder->values)};
		value_table_free(encoder->values);
		encoder->values = value_table_create();
	}
	spool_write(scan->slices, bytes_of(slice, slice_size(scan->model)));
	pfree(slice);
	scan->slice_count++;
	scan->slice = NULL;
}

static void
end_batch(FlatScan *scan)
{
	MemoryContext caller = MemoryContextSwitchTo(scan->context);
	const Cells *cells = &scan->batch->cells;

	for (int i = 0; i < scan->encoder_count; i++)
		value_table_add_all(scan->encoders[i].values, scan->encoders[i].pending, cells->count,
							cells->keys[FLAT_FIXED_KEYS + scan->probe_count + i]);
	if (scan->slice == NULL)
	{
		scan->slice = run_create_scratch(scan->request->files, cells->key_count, cells->layout);
		scan->sample = run_create_scratch(scan->request->files, cells->key_count, cells->layout);
	}
	run_add(scan->slice, cells);
	for (int row = 0; row < cells->count; row += ROWS_PER_SAMPLE)
		run_add_some(scan->sample, cells, row, 1);
	scan->rows += cells->count;
	buffer_remove_first(scan->batch, cells->count);
	arena_free(&scan->pending);
	if (slice_bytes(scan) > scan->request->memory / 4)
		end_slice(scan);
	MemoryContextSwitchTo(caller);
	scan->request->progress(scan->request->argument, scan->rows);
}

static int64
position_of(FlatScan *scan, const Datum *values, const bool *nulls)
{
	Datum own_values[MAX_AXIS_COLUMNS];
	bool own_nulls[MAX_AXIS_COLUMNS];

	if (scan->axis_column_count == 0)
		return 0;
	for (int i = 0; i < scan->axis_column_count; i++)
	{
		own_values[i] = values[scan->axis_columns[i]];
		own_nulls[i] = nulls[scan->axis_columns[i]];
	}

	int64 position = axis_position(scan->model->options.axis, own_values, own_nulls);

	density_map_add(scan->densities, position);
	return position;
}

/* Sets the keys that lead to the rows of branches, and returns the lookups that had no row. */
static SourceSet
join_row(FlatScan *scan, int cell, int64 position, const Datum *values, const bool *nulls)
{
	SourceSet unmatched = 0;

	foreach_ptr(JoinColumns, join, scan->joins)
	{
		if (!nulls[join->match])
			continue;
		unmatched |= source_bit(join->source);
		if (!any_is_null(nulls, join->keys, join->key_count))
			orphans_add(scan->orphans, position, join, values);
	}
	for (int i = 0; i < scan->probe_count; i++)
	{
		const Branch *branch = scan->probes[i].branch;
		const JoinColumns *join = &scan->probes[i].join;
		bool has_key = !any_is_null(nulls, join->keys, join->key_count);
		uint32 row = has_key ? key_index_find(branch->index, values, join->keys) : 0;

		scan->batch->cells.keys[FLAT_FIXED_KEYS + i][cell] = row;
		if (row == 0 || branch->sources != source_bit(branch->root))
			unmatched |= branch->unmatched[row];
		if (row == 0 && has_key)
			orphans_add(scan->orphans, position, join, values);
	}
	return unmatched;
}

static void
keep_values(FlatScan *scan, int cell, const Datum *values, const bool *nulls)
{
	for (const Encoder *encoder = scan->encoders; encoder < scan->encoders + scan->encoder_count;
		 encoder++)
	{
		Bytes value = {0};

		if (!nulls[encoder->column])
			value = codec_encode(encoder->codec, values[encoder->column], &encoder->integers[cell]);
		if (!nulls[encoder->column] && !encoder->codec->by_value)
			value.data =
				memcpy(arena_alloc(&scan->pending, value.length), value.data, value.length);
		encoder->pending[cell] = value;
	}
}

static int
add_cell(FlatScan *scan, const Datum *values, const bool *nulls)
{
	memset(scan->words, 0, scan->model->layout.count * sizeof(uint64));
	scan->words[ROWS_SLOT] = 1;
	for (const MeasureInput *input = scan->inputs; input < scan->inputs + scan->input_count;
		 input++)
		measure_start(input->measure, values[input->column], nulls[input->column], scan->words,
					  &scan->batch->states);
	return buffer_add_words(scan->batch, scan->words);
}

static bool
add_row(void *receiver, const Datum *values, const bool *nulls)
{
	FlatScan *scan = receiver;
	int64 position = position_of(scan, values, nulls);
	int cell = add_cell(scan, values, nulls);
	uint32 **keys = scan->batch->cells.keys;

	keys[FLAT_UNMATCHED][cell] = join_row(scan, cell, position, values, nulls);
	keys[FLAT_POSITION_HIGH][cell] = (uint64) position >> 32;
	keys[FLAT_POSITION_LOW][cell] = (uint32) position;
	keep_values(scan, cell, values, nulls);
	if (cell + 1 == BATCH_CELLS || scan->pending.used + scan->batch->states.used > BATCH_BYTES)
		end_batch(scan);
	return true;
}

static void
plan_probes(FlatScan *scan, SourceQuery *query, List *branches)
{
	scan->probes = palloc(list_length(branches) * sizeof(Probe));
	foreach_ptr(Branch, branch, branches)
		scan->probes[scan->probe_count++] =
			(Probe){branch, join_key_columns(query, scan->model, branch->root)};
}

static void
plan_encoders(FlatScan *scan, SourceQuery *query, SourceSet joined)
{
	scan->encoders = palloc(scan->model->attribute_count * sizeof(Encoder));
	for (int i = 0; i < scan->model->attribute_count; i++)
	{
		const Attribute *attribute = &scan->model->attributes[i];

		if (attribute->sources & ~joined)
			continue;
		scan->encoders[scan->encoder_count++] =
			(Encoder){i,
					  source_query_column(query, attribute->expression),
					  &attribute->codec,
					  value_table_create(),
					  palloc(BATCH_CELLS * sizeof(Bytes)),
					  palloc(BATCH_CELLS * sizeof(uint64))};
	}
}

/* Measures of codes have to wait for the dictionaries. */
static void
plan_inputs(FlatScan *scan, SourceQuery *query)
{
	scan->inputs = palloc(list_length(scan->model->measures) * sizeof(MeasureInput));
	foreach_ptr(Measure, measure, scan->model->measures)
		if (!measure->kind->takes_codes)
			scan->inputs[scan->input_count++] =
				(MeasureInput){measure, source_query_column(query, measure->input)};
}

static SourceQuery *
plan_scan(FlatScan *scan, List *branches)
{
	const ScanRequest *request = scan->request;
	const Model *model = scan->model;
	const Axis *axis = model->options.axis;
	SourceSet joined = every_source(model);

	foreach_ptr(Branch, branch, branches)
		joined &= ~branch->sources;

	SourceQuery *query = flat_query(model, joined, request->ranges, request->range_count);

	flat_query_limit(query, request->first_block, request->end_block);
	if (axis != NULL)
	{
		scan->axis_column_count = list_length(axis_columns(axis));
		scan->axis_columns = source_query_columns(query, axis_columns(axis));
		scan->densities =
			density_map_create(request->ranges, request->range_count, axis_is_time(axis));
	}
	scan->joins = join_columns(query, model, joined & ~source_bit(FACT_SOURCE));
	plan_probes(scan, query, branches);
	plan_encoders(scan, query, joined);
	plan_inputs(scan, query);
	scan->words = palloc(model->layout.count * sizeof(uint64));
	scan->batch =
		buffer_create(FLAT_FIXED_KEYS + scan->probe_count + scan->encoder_count, &model->layout);
	return query;
}

static void
check_keys(const Model *model, List *branches)
{
	SourceSet roots = 0;

	foreach_ptr(Branch, branch, branches)
		roots |= source_bit(branch->root);
	for (int source = FACT_SOURCE + 1; source < model->source_count; source++)
		if (!(roots & source_bit(source)))
			key_require_unique(model, source, GetActiveSnapshot());
}

/*
 * Until the end of the current GUC nest level, the executor's joins keep to a part of the memory.
 */
static void
limit_join_memory(const ScanRequest *request)
{
	double each = (double) request->memory / 4 / request->model->source_count / hash_mem_multiplier;

	set_config_option("work_mem", psprintf("%.0f", Max(each / 1024, MIN_WORK_MEM)), PGC_USERSET,
					  PGC_S_SESSION, GUC_ACTION_SAVE, true, 0, false);
}

ScanResult
flat_scan(const ScanRequest *request)
{
	int guc_level = NewGUCNestLevel();

	limit_join_memory(request);

	List *branches = branches_read(request);
	FlatScan scan = {.request = request,
					 .model = request->model,
					 .context = CurrentMemoryContext,
					 .pending = arena_in(CurrentMemoryContext),
					 .orphans = orphans_create(request->model, request->files),
					 .slices = spool_create(request->files)};

	if (request->first_block == 0)
	{
		check_keys(request->model, branches);
		filtered_orphans_read(scan.orphans, request->model, GetActiveSnapshot(), request->ranges,
							  request->range_count);
	}
	source_query_run(plan_scan(&scan, branches), GetActiveSnapshot(), add_row, &scan);
	if (scan.batch->cells.count > 0)
		end_batch(&scan);
	if (scan.slice != NULL)
		end_slice(&scan);
	AtEOXact_GUC(false, guc_level);

	ScanResult result = {.rows = scan.rows,
						 .slices = spool_park(scan.slices),
						 .orphans = orphans_park(scan.orphans)};

	if (scan.densities != NULL)
		result.densities = density_map_park(scan.densities, request->files);
	return result;
}
