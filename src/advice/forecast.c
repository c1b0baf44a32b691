/*
 * forecast.c
 *	  The cuboids that a build would choose, from a sample of the sources.
 *
 * The sampled rows are made into a small base cuboid, with codes of their own, and planned for as a
 * build plans for a real one.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/snapmgr.h"

#include "advice/forecast.h"
#include "cubing/sorter.h"
#include "dictionary/value_table.h"
#include "flat/flat_query.h"
#include "materialize/demands.h"
#include "materialize/sample.h"
#include "selection/choose.h"
#include "verify/source_cells.h"

/* The planner's count of rows is rough, and too many do less harm than too few. */
#define OVERSAMPLING 1.5

static uint32
number_value(void *tables, int attribute, Bytes value)
{
	return value_table_add(((ValueTable **) tables)[attribute], value);
}

/* Returns the share of the facts that it reads. */
static double
restrict_to_sample(SourceQuery *query, const Model *model)
{
	double rows = source_query_rows(flat_query(model, every_source(model), &WHOLE_RANGE, 1));
	double share = OVERSAMPLING * ESTIMATE_SAMPLE_ROWS / rows;

	if (share >= 1 || model->sources[FACT_SOURCE].opaque)
		return 1;
	source_query_sample(query, share);
	return share;
}

/* NULL if there are no rows. */
static FlatSample *
sample_sources(const Model *model)
{
	SourceQuery *query = flat_query(model, every_source(model), &WHOLE_RANGE, 1);
	double share = restrict_to_sample(query, model);
	Segment segment = {.key_order = palloc(model->dimension_count * sizeof(int64)),
					   .code_limits = palloc(model->attribute_count * sizeof(int64))};
	ValueTable **tables = palloc(model->attribute_count * sizeof(ValueTable *));
	FileSet *files = file_set_create();
	Shape shape = {.layout = &model->layout,
				   .key_count = model->dimension_count + 1,
				   .cell_count = ESTIMATE_SAMPLE_ROWS};

	memset(shape.key_bits, 32, sizeof(shape.key_bits));

	Run *base = run_create(files, shape.key_count, shape.layout);
	Sorter *sorter = sorter_create(&shape, (size_t) maintenance_work_mem * 1024, run_add, base);

	for (int i = 0; i < model->dimension_count; i++)
		segment.key_order[i] = i;
	for (int i = 0; i < model->attribute_count; i++)
		tables[i] = value_table_create();
	segment.rows =
		source_cells_send(model, query, GetActiveSnapshot(),
						  (Coder){number_value, tables, segment.key_order}, sorter_add, sorter);
	sorter_finish(sorter);
	for (int i = 0; i < model->attribute_count; i++)
		segment.code_limits[i] = value_table_count(tables[i]) + 1;

	SampleSource *source = palloc(sizeof(SampleSource));

	*source = sample_source(model, &segment, run_park(base));

	FlatSample *sample = segment.rows > 0 ? sample_draw(model, files, source) : NULL;

	if (sample != NULL)
		sample->total_rows /= share;
	run_discard(files, source->base);
	return sample;
}

Outline
cube_forecast(const Cube *cube)
{
	FlatSample *sample = sample_sources(cube->model);

	if (sample == NULL)
		return (Outline){0};

	Estimator *estimator = estimator_create(sample);
	CuboidId *cuboids = &(CuboidId){0};
	int count = 1;
	CuboidPolicy policy = *cube->model->options.policy;
	Demand demands[MAX_OBSERVED_DEMANDS];

	policy.observed = demands;
	policy.observed_count = demands_read(cube->store, GetActiveSnapshot(), demands);
	if (cube->model->dimension_count > 0)
		cuboids = choose_cuboids(&policy, estimator, &count);

	Outline outline = outline_create(cuboids, count);

	for (int i = 0; i < count; i++)
	{
		CHECK_FOR_INTERRUPTS();
		outline.sizes[i].cells = (int64) (estimate_cells(estimator, cuboids[i]) + 0.5);
		outline.sizes[i].bytes = (int64) estimate_bytes(estimator, cuboids[i]);
	}
	outline_choose_parents(&outline);
	return outline;
}
