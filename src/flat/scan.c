/*
 * scan.c
 *	  Reading the sources into a flat table.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/memutils.h"

#include "base/compat.h"
#include "flat/filtered_orphans.h"
#include "flat/flat_table.h"
#include "flat/lookup_key.h"

/* A batch ends early once it has seen this many bytes of values and states. */
#define BATCH_BYTES ((size_t) 1024 * 1024)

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
} Encoder;

typedef struct MeasureInput
{
	const Measure *measure;
	int column;
} MeasureInput;

typedef struct FlatScan
{
	FlatTable *flat;
	const Model *model;
	size_t slice_memory;
	RowProgress progress;
	void *argument;
	int64 expected_rows;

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

	DensityMap *densities;
	uint64 *words; /* of one row */
	CellBuffer *batch;
	size_t batch_bytes;
	Run *slice; /* NULL before its first row */
} FlatScan;

SourceQuery *
flat_query(const Model *model, SourceSet sources, const Range *ranges, int count)
{
	SourceQuery *query = source_query_create(model, sources);

	foreach_ptr(Expr, condition, model->filter)
		source_query_require(query, condition);
	source_query_within(query, ranges, count);
	return query;
}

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
	Slice *slice = palloc(sizeof(Slice));

	*slice = (Slice){scan->slice, palloc0(scan->model->attribute_count * sizeof(ValueRun *))};
	run_rewind(slice->rows);
	for (int i = 0; i < scan->encoder_count; i++)
	{
		Encoder *encoder = &scan->encoders[i];

		slice->values[encoder->attribute] = value_run_create(encoder->values);
		value_table_free(encoder->values);
		encoder->values = value_table_create();
	}
	scan->flat->slices = lappend(scan->flat->slices, slice);
	scan->slice = NULL;
}

static void
end_batch(FlatScan *scan)
{
	MemoryContext caller = MemoryContextSwitchTo(scan->flat->context);
	const Cells *cells = &scan->batch->cells;

	if (scan->slice == NULL)
		scan->slice = run_create(NULL, cells->key_count, cells->layout);
	run_add(scan->slice, cells);
	scan->flat->rows += cells->count;
	buffer_remove_first(scan->batch, cells->count);
	scan->batch_bytes = 0;
	if (slice_bytes(scan) > scan->slice_memory)
		end_slice(scan);
	MemoryContextSwitchTo(caller);
	scan->progress(scan->argument, scan->flat->rows, scan->expected_rows);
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
			orphans_add(scan->flat->orphans, position, join, values);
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
			orphans_add(scan->flat->orphans, position, join, values);
	}
	return unmatched;
}

static void
encode_row(FlatScan *scan, int cell, const Datum *values, const bool *nulls)
{
	uint32 **keys = scan->batch->cells.keys + FLAT_FIXED_KEYS + scan->probe_count;

	for (int i = 0; i < scan->encoder_count; i++)
	{
		const Encoder *encoder = &scan->encoders[i];
		uint64 scratch;

		keys[i][cell] = NULL_CODE;
		if (nulls[encoder->column])
			continue;

		Bytes value = codec_encode(encoder->codec, values[encoder->column], &scratch);

		keys[i][cell] = value_table_add(encoder->values, value);
		scan->batch_bytes += value.length;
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
	encode_row(scan, cell, values, nulls);
	if (cell + 1 == BATCH_CELLS || scan->batch_bytes + scan->batch->states.used > BATCH_BYTES)
		end_batch(scan);
	return true;
}

static void
plan_probes(FlatScan *scan, SourceQuery *query)
{
	FlatTable *flat = scan->flat;

	scan->probes = palloc(list_length(flat->branches) * sizeof(Probe));
	foreach_ptr(Branch, branch, flat->branches)
	{
		scan->probes[scan->probe_count++] =
			(Probe){branch, join_key_columns(query, scan->model, branch->root)};
		for (int i = 0; i < branch->column_count; i++)
			flat->attribute_keys[branch->columns[i].attribute] = flat->key_count;
		flat->key_count++;
	}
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
			(Encoder){i, source_query_column(query, attribute->expression), &attribute->codec,
					  value_table_create()};
		scan->flat->attribute_keys[i] = scan->flat->key_count++;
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
plan_scan(FlatScan *scan, SourceSet joined, const Range *ranges, int count)
{
	const Model *model = scan->model;
	const Axis *axis = model->options.axis;
	SourceQuery *query = flat_query(model, joined, ranges, count);

	if (axis != NULL)
	{
		scan->axis_column_count = list_length(axis_columns(axis));
		scan->axis_columns = source_query_columns(query, axis_columns(axis));
		scan->densities = density_map_create(ranges, count, axis_is_time(axis));
	}
	scan->joins = join_columns(query, model, joined & ~source_bit(FACT_SOURCE));
	plan_probes(scan, query);
	plan_encoders(scan, query, joined);
	plan_inputs(scan, query);
	scan->words = palloc(model->layout.count * sizeof(uint64));
	scan->batch = buffer_create(scan->flat->key_count, &model->layout);
	return query;
}

/* Reads the branches, checks every lookup's key, and returns the sources left to the executor. */
static SourceSet
prepare_lookups(FlatTable *flat, double facts, size_t memory)
{
	const Model *model = flat->cube->model;
	SourceSet joined = every_source(model);
	SourceSet roots = 0;

	flat->branches = branches_read(model, facts, memory, flat->snapshot);
	foreach_ptr(Branch, branch, flat->branches)
	{
		joined &= ~branch->sources;
		roots |= source_bit(branch->root);
	}
	for (int source = FACT_SOURCE + 1; source < model->source_count; source++)
		if (!(roots & source_bit(source)))
			key_require_unique(model, source, flat->snapshot);
	return joined;
}

static void
end_scan(FlatScan *scan, const Range *ranges)
{
	FlatTable *flat = scan->flat;

	if (scan->batch->cells.count > 0)
		end_batch(scan);
	if (scan->slice != NULL)
		end_slice(scan);
	if (scan->densities != NULL)
		flat->densities = density_map_list(scan->densities, &flat->density_count);
	else if (flat->rows > 0)
	{
		flat->densities = palloc(sizeof(Density));
		flat->densities[flat->density_count++] = (Density){ranges[0], flat->rows};
	}
}

FlatTable *
flat_table_scan(const Cube *cube, Snapshot snapshot, const Range *ranges, int count,
				RowProgress progress, void *argument)
{
	MemoryContext context =
		AllocSetContextCreate(CurrentMemoryContext, "cuboid flat table", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(context);
	const Model *model = cube->model;
	size_t memory = (size_t) maintenance_work_mem * 1024;
	SourceSet filtered = model->filter_sources | source_bit(FACT_SOURCE);
	double facts = source_query_rows(flat_query(model, filtered, ranges, count));
	FlatTable *flat = palloc(sizeof(FlatTable));
	FlatScan scan = {.flat = flat,
					 .model = model,
					 .slice_memory = memory / 4,
					 .progress = progress,
					 .argument = argument,
					 .expected_rows = (int64) Min(facts, 1e18)};

	*flat = (FlatTable){.context = context,
						.cube = cube,
						.snapshot = snapshot,
						.key_count = FLAT_FIXED_KEYS,
						.attribute_keys = palloc(model->attribute_count * sizeof(int)),
						.orphans = orphans_create(model)};

	SourceSet joined = prepare_lookups(flat, facts, memory / 2);

	source_query_run(plan_scan(&scan, joined, ranges, count), snapshot, add_row, &scan);
	end_scan(&scan, ranges);
	filtered_orphans_read(flat->orphans, model, snapshot, ranges, count);
	MemoryContextSwitchTo(caller);
	return flat;
}
