/*
 * sample.c
 *	  A sample of a segment's flat rows, drawn from its base cuboid.
 *
 * A cell stands for as many rows as it counts.
 */
#include "postgres.h"

#include "common/pg_prng.h"
#include "utils/sampling.h"

#include "base/compat.h"
#include "materialize/sample.h"

struct Sampler
{
	const SampleSource *source;
	FlatSample *sample;
	pg_prng_state random;
	BlockSamplerData chosen; /* it chooses row numbers just as well */
	int64 next_row;
	int64 rows_passed;
};

static void
choose_next_row(Sampler *sampler)
{
	sampler->next_row = BlockSampler_HasMore(&sampler->chosen)
							? (int64) BlockSampler_Next(&sampler->chosen)
							: PG_INT64_MAX;
}

/* At a random place, so that the sample is in no order. */
static void
take_cell(Sampler *sampler, const Cells *cells, int cell)
{
	FlatSample *sample = sampler->sample;
	int place = (int) pg_prng_uint64_range(&sampler->random, 0, sample->rows);

	for (int i = 0; i < sample->dimension_count; i++)
	{
		uint32 *codes = sample->codes[sampler->source->key_order[i]];

		codes[sample->rows] = codes[place];
		codes[place] = cells->keys[UNMATCHED_KEY + 1 + i][cell];
	}
	sample->rows++;
}

static void
draw_from(Sampler *sampler, const Cells *cells)
{
	for (int cell = 0; cell < cells->count; cell++)
	{
		sampler->rows_passed += (int64) cells->words[ROWS_SLOT][cell];
		for (; sampler->next_row < sampler->rows_passed; choose_next_row(sampler))
			take_cell(sampler, cells, cell);
	}
}

static double
measure_bytes_of(const CellBlock *block)
{
	double bytes = 0;

	for (int slot = 0; slot < block->layout->count; slot++)
	{
		const Column *column = &block->slots[slot];

		if (column->encoding != COLUMN_STATES)
			bytes += (double) column_size(column, block->count);
		else if (!block->layout->owners[slot]->kind->takes_codes)
			bytes += (double) column->span;
	}
	return bytes;
}

SampleSource
sample_source(const Model *model, const Segment *segment, ParkedRun base)
{
	SampleSource source = {.base = base, .rows = segment->rows};

	for (int i = 0; i < model->dimension_count; i++)
	{
		source.key_order[i] = segment->key_order[i];
		source.code_limits[i] = segment->code_limits[i];
	}
	foreach_ptr(Measure, measure, model->measures)
		if (measure->kind->takes_codes && source.set_count < MAX_MEASURES)
			source.set_limits[source.set_count++] = segment->code_limits[measure->attribute];
	return source;
}

static FlatSample *
sample_create(int dimension_count, SampleSource *source)
{
	FlatSample *sample = palloc(sizeof(FlatSample));

	*sample = (FlatSample){.total_rows = (double) source->rows,
						   .dimension_count = dimension_count,
						   .codes = palloc(dimension_count * sizeof(uint32 *)),
						   .code_limits = source->code_limits,
						   .set_count = source->set_count,
						   .set_limits = source->set_limits};
	for (int i = 0; i < dimension_count; i++)
		sample->codes[i] = palloc0(Min(source->rows, ESTIMATE_SAMPLE_ROWS) * sizeof(uint32));
	return sample;
}

Sampler *
sampler_create(const Model *model, SampleSource *source)
{
	Sampler *sampler = palloc(sizeof(Sampler));

	*sampler = (Sampler){.source = source, .sample = sample_create(model->dimension_count, source)};
	pg_prng_seed(&sampler->random, 0);
	BlockSampler_Init(&sampler->chosen, source->rows, ESTIMATE_SAMPLE_ROWS, 1);
	choose_next_row(sampler);
	return sampler;
}

void
sampler_add(Sampler *sampler, const CellBlock *block, const Cells *cells)
{
	draw_from(sampler, cells);
	sampler->sample->measure_bytes +=
		measure_bytes_of(block) / (double) sampler->source->base.cell_count;
}

FlatSample *
sampler_result(const Sampler *sampler)
{
	return sampler->sample;
}

FlatSample *
sample_draw(const Model *model, FileSet *files, SampleSource *source)
{
	Sampler *sampler = sampler_create(model, source);
	Run *base = run_open(files, source->base, &model->layout);
	CellBuffer *block = buffer_create(base->key_count, base->layout);

	while (run_read_cells(base, NULL, block))
		sampler_add(sampler, base->block, &block->cells);
	buffer_free(block);
	run_close(base);
	return sampler->sample;
}
