/*
 * star_sample.c
 *	  Some rows of a fact table with its lookups, to count the cells of cubes that do not exist.
 *
 * Only a hash of each value is kept.  The hashes of any set of columns are mixed into one, so that
 * the estimator for cuboids, which takes 63 dimensions at most, serves any number.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "optimizer/optimizer.h"
#include "utils/hsearch.h"
#include "utils/snapmgr.h"

#include "advice/pieces.h"
#include "advice/star_sample.h"
#include "base/compat.h"
#include "base/hash.h"
#include "flat/source_query.h"
#include "rewrite/planning.h"
#include "selection/partition.h"

#define SAMPLE_ROWS 32768

/* Room for a table that has more rows than the planner thinks. */
#define MAX_SAMPLE_ROWS (SAMPLE_ROWS * 3 / 2)

/* The code of a boolean that is true.  Those of other values are odd, and that of NULL is 0. */
#define TRUE_CODE 2

typedef struct SampledColumn
{
	int input_count;
	int *inputs; /* positions in the query's rows */
	Codec *codecs;
	uint32 *codes; /* by row */
	double bytes;
	double values;
} SampledColumn;

typedef struct Count
{
	uint64 key;
	double cells;
} Count;

struct StarSample
{
	List *expressions;
	SampledColumn *columns;
	int rows;
	int64 met;
	int64 stride; /* one row is kept of so many that are met */
	double share; /* of the table's rows */

	FlatSample mixed; /* one dimension, for the columns and the filter that were last asked about */
	Partition *partition;
	bool *passes; /* by row, for that filter */
	HTAB *counts;
};

static SourceQuery *
star_query(const List *sources, SourceSet joined)
{
	Model *model = palloc0(sizeof(Model));

	model->sources = palloc(list_length(sources) * sizeof(Source));
	foreach_ptr(ProposedSource, source, sources)
		model->sources[model->source_count++] =
			(Source){.relid = source->relid, .keys = source->keys};
	return source_query_create(model, joined);
}

static SampledColumn
column_create(SourceQuery *query, Node *expression)
{
	List *inputs = IsA(expression, List) || runs_users_code(expression)
					   ? pull_var_clause(expression, 0)
					   : list_make1(expression);

	return (SampledColumn){list_length(inputs), source_query_columns(query, inputs),
						   codecs_for(inputs), .codes = palloc(MAX_SAMPLE_ROWS * sizeof(uint32))};
}

static uint32
code_of(SampledColumn *column, const Datum *values, const bool *nulls)
{
	uint64 hash = 0;

	if (column->input_count == 1 && column->codecs[0].type == BOOLOID &&
		!nulls[column->inputs[0]] && DatumGetBool(values[column->inputs[0]]))
		return TRUE_CODE;
	for (int i = 0; i < column->input_count; i++)
	{
		uint64 scratch;

		if (nulls[column->inputs[i]])
			continue;

		Bytes bytes = codec_encode(&column->codecs[i], values[column->inputs[i]], &scratch);

		hash = digest_bytes(hash + i, bytes);
		column->bytes += (double) bytes.length;
	}
	return hash != 0 ? (uint32) hash | 1 : 0;
}

/* Once the sample is full, it drops every other row and takes half as many from then on. */
static void
thin_out(StarSample *sample)
{
	for (int i = 0; i < list_length(sample->expressions); i++)
	{
		SampledColumn *column = &sample->columns[i];

		for (int row = 0; row < sample->rows / 2; row++)
			column->codes[row] = column->codes[row + row];
		column->bytes /= 2;
	}
	sample->rows /= 2;
	sample->stride *= 2;
	sample->share /= 2;
}

static bool
take_row(void *receiver, const Datum *values, const bool *nulls)
{
	StarSample *sample = receiver;

	if (sample->met++ % sample->stride != 0)
		return true;
	if (sample->rows == MAX_SAMPLE_ROWS)
		thin_out(sample);
	for (int i = 0; i < list_length(sample->expressions); i++)
		sample->columns[i].codes[sample->rows] = code_of(&sample->columns[i], values, nulls);
	sample->rows++;
	return true;
}

/* Citus would turn the query back into SQL, which it is not made for. */
static bool
can_be_read(const List *sources)
{
	foreach_ptr(ProposedSource, source, citus_table_hook != NULL ? sources : NIL)
		if (citus_table_hook(source->relid))
			return false;
	return true;
}

static void
read_rows(StarSample *sample, const List *sources, SourceSet joined)
{
	SourceQuery *query = star_query(sources, joined);
	SampledColumn *column = sample->columns;

	foreach_ptr(Node, expression, sample->expressions)
		*column++ = column_create(query, expression);
	if (!can_be_read(sources))
		return;

	double rows = source_query_rows(star_query(sources, source_bit(FACT_SOURCE)));

	if (rows > SAMPLE_ROWS)
	{
		sample->share = SAMPLE_ROWS / rows;
		source_query_sample(query, sample->share);
	}
	source_query_run(query, GetActiveSnapshot(), take_row, sample);
}

/* Sets sample->passes, and returns how many do. */
static int
apply_filter(StarSample *sample, const Bitmapset *filter)
{
	int passing = 0;

	memset(sample->passes, true, sample->rows);
	for (int test = -1; (test = bms_next_member(filter, test)) >= 0;)
		for (int row = 0; row < sample->rows; row++)
			sample->passes[row] &= sample->columns[test].codes[row] == TRUE_CODE;
	for (int row = 0; row < sample->rows; row++)
		passing += sample->passes[row];
	return passing;
}

double
sample_rows(StarSample *sample, const Bitmapset *filter)
{
	return Max(apply_filter(sample, filter) / sample->share, 1);
}

/* False if no row passes. */
static bool
divide_rows(StarSample *sample, const Bitmapset *columns, const Bitmapset *filter)
{
	uint32 *mixed = sample->mixed.codes[0];

	sample->mixed.total_rows = sample_rows(sample, filter);
	sample->mixed.rows = 0;
	memset(mixed, 0, sample->rows * sizeof(uint32));
	for (int column = -1; (column = bms_next_member(columns, column)) >= 0;)
	{
		const uint32 *codes = sample->columns[column].codes;

		for (int row = 0; row < sample->rows; row++)
			mixed[row] = (pg_rotate_left32(mixed[row], 13) + codes[row]) * 0x9E3779B1;
	}
	for (int row = 0; row < sample->rows; row++)
		if (sample->passes[row])
			mixed[sample->mixed.rows++] = mixed[row];
	if (sample->mixed.rows > 0)
		partition_by(sample->partition, dimension_bit(0, 1));
	return sample->mixed.rows > 0;
}

static uint64
digest_set(uint64 seed, const Bitmapset *set)
{
	for (int member = -1; (member = bms_next_member(set, member)) >= 0;)
		seed = digest_number(seed, member);
	return digest_number(seed, PG_UINT64_MAX);
}

static double
count_cells(StarSample *sample, const Bitmapset *columns, const Bitmapset *filter)
{
	return divide_rows(sample, columns, filter)
			   ? Min(partition_extrapolate(sample->partition), sample->mixed.total_rows)
			   : 1;
}

double
sample_cells(StarSample *sample, const Bitmapset *columns, const Bitmapset *filter)
{
	uint64 key = digest_set(digest_set(0, columns), filter);
	double combinations = 1;
	bool is_known;
	Count *count = hash_search(sample->counts, &key, HASH_ENTER, &is_known);

	if (is_known)
		return count->cells;
	for (int column = -1; (column = bms_next_member(columns, column)) >= 0;)
		combinations *= sample->columns[column].values;
	count->cells = count_cells(sample, columns, filter);
	count->cells = Min(count->cells, combinations);
	return count->cells;
}

StarSample *
star_sample_draw(const List *sources, SourceSet joined, List *columns)
{
	StarSample *sample = palloc(sizeof(StarSample));
	HASHCTL control = {
		.keysize = sizeof(uint64), .entrysize = sizeof(Count), .hcxt = CurrentMemoryContext};

	*sample = (StarSample){columns, palloc(list_length(columns) * sizeof(SampledColumn)),
						   .stride = 1, .share = 1};
	read_rows(sample, sources, joined);
	sample->mixed = (FlatSample){
		.rows = Max(sample->rows, 1), .dimension_count = 1, .codes = palloc(sizeof(uint32 *))};
	sample->mixed.codes[0] = palloc(sample->rows * sizeof(uint32));
	sample->partition = partition_create(&sample->mixed);
	sample->passes = palloc(sample->rows);
	sample->counts =
		hash_create("cuboid cell counts", 256, &control, HASH_ELEM | HASH_BLOBS | HASH_CONTEXT);
	for (int i = 0; i < list_length(columns); i++)
		sample->columns[i].values = count_cells(sample, bms_make_singleton(i), NULL);
	return sample;
}

int
sample_column(const StarSample *sample, const void *expression)
{
	for (int i = 0; i < list_length(sample->expressions); i++)
		if (equal(list_nth(sample->expressions, i), expression))
			return i;
	elog(ERROR, "expression was not sampled");
}

Bitmapset *
sample_columns(const StarSample *sample, const List *expressions)
{
	Bitmapset *columns = NULL;

	foreach_ptr(Node, expression, expressions)
		columns = bms_add_member(columns, sample_column(sample, expression));
	return columns;
}

double
sample_values(const StarSample *sample, int column)
{
	return sample->columns[column].values;
}

double
sample_width(const StarSample *sample, int column)
{
	return sample->columns[column].bytes / Max(sample->rows, 1);
}

double
sample_rows_per_value(StarSample *sample, int column)
{
	double pairs = 0;

	if (!divide_rows(sample, bms_make_singleton(column), NULL))
		return 1;
	for (int row = 0; row < sample->rows; row++)
		pairs += (double) sample->partition->sizes[row] * (sample->partition->sizes[row] - 1);
	return 1 + pairs / sample->rows / sample->share;
}
