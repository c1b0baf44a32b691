/*
 * layers.c
 *	  The cuboids of a segment, from its base cuboid down.
 *
 * Each is computed from the smallest of its direct parents, whose Run is kept for as long as it is
 * the best that some unbuilt cuboid has.
 */
#include "postgres.h"

#include <math.h>

#include "access/table.h"
#include "miscadmin.h"
#include "utils/memutils.h"

#include "build/layers.h"
#include "build/sample.h"
#include "build/readback.h"
#include "catalog/data_tables.h"
#include "cubing/derive.h"
#include "lattice/graph.h"

typedef struct Work
{
	Run *run;
	int parent;	  /* the best so far, or -1 */
	int children; /* unbuilt ones whose best parent this is */
} Work;

typedef struct Cubing
{
	Job *job;
	Segment *segment;
	const LatticeGraph *graph;
	Work *work; /* like segment->cuboids, in the order of the graph's nodes */
	int done;
} Cubing;

static const LatticeGraph *
plan_cuboids(Job *job, const Segment *segment, Run *base)
{
	const Model *model = job->cube->model;
	MemoryContext context =
		AllocSetContextCreate(CurrentMemoryContext, "cuboid plan", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(context);
	CuboidId *cuboids = &(CuboidId){base_cuboid(model->dimension_count)};
	int count = 1;

	job_step_begin(job, PHASE_DICTIONARIES, "statistics and cuboid plan");
	if (model->dimension_count > 0)
		cuboids = choose_cuboids(model->options.policy,
								 isinf(model->options.policy->budget)
									 ? NULL
									 : estimator_create(sample_draw(model, segment, base)),
								 &count);
	MemoryContextSwitchTo(caller);

	const LatticeGraph *graph = lattice_graph(cuboids, count);

	MemoryContextDelete(context);
	job_step_end(job, count, NULL);
	return graph;
}

static void
release_if_unused(Work *work)
{
	if (work->children > 0)
		return;
	run_close(work->run);
	work->run = NULL;
}

static void
leave_parent(Cubing *cubing, Work *child)
{
	if (child->parent < 0)
		return;
	cubing->work[child->parent].children--;
	release_if_unused(&cubing->work[child->parent]);
}

static void
offer_to_children(Cubing *cubing, int position)
{
	const LatticeNode *node = &cubing->graph->nodes[position];
	Work *work = &cubing->work[position];

	for (int i = 0; i < node->child_count; i++)
	{
		Work *child = &cubing->work[node->children[i]];

		if (child->parent >= 0 &&
			cubing->work[child->parent].run->cell_count <= work->run->cell_count)
			continue;
		leave_parent(cubing, child);
		child->parent = position;
		work->children++;
	}
	release_if_unused(work);
}

static void
compute_cuboid(Cubing *cubing, int position)
{
	const LatticeNode *nodes = cubing->graph->nodes;
	Work *work = &cubing->work[position];
	Run *parent = cubing->work[work->parent].run;
	int keys[MAX_DIMENSIONS + 1];
	int count = inherited_keys(cubing->segment, nodes[work->parent].cuboid, nodes[position].cuboid,
							   cubing->segment->key_order, keys);

	work->run = run_create(count, parent->layout);
	cuboid_derive(parent, keys, work->run, (size_t) maintenance_work_mem * 1024);
	leave_parent(cubing, work);
}

static void
store_cuboid(Cubing *cubing, int position, Relation table)
{
	const LatticeNode *nodes = cubing->graph->nodes;
	const Work *work = &cubing->work[position];
	StoredCuboid *stored = &cubing->segment->cuboids[position];

	*stored = (StoredCuboid){
		.id = nodes[position].cuboid,
		.parent = nodes[work->parent < 0 ? position : work->parent].cuboid,
		.layer = nodes[position].layer,
		.cells = work->run->cell_count,
		.tree = {.segment = cubing->segment->id, .cuboid = (int64) nodes[position].cuboid}};
	layer_write(table, work->run, &stored->tree);
	job_report_cuboids(cubing->job, stored->layer, ++cubing->done, cubing->graph->count);
}

static void
build_layer(Cubing *cubing, int layer)
{
	int64 cells = 0;

	job_step_begin(cubing->job, PHASE_CUBOIDS, psprintf("layer %d", layer));
	job_report_cuboids(cubing->job, layer, cubing->done, cubing->graph->count);

	Relation table = layer_table_for_build(cubing->job->cube, layer);

	for (int position = 0; position < cubing->graph->count; position++)
	{
		if (cubing->graph->nodes[position].layer != layer)
			continue;
		if (layer > 0)
			compute_cuboid(cubing, position);
		store_cuboid(cubing, position, table);
		offer_to_children(cubing, position);
		cells += cubing->segment->cuboids[position].cells;
	}
	table_close(table, NoLock);
	job_step_end(cubing->job, cells, NULL);
}

void
layers_build(Job *job, Segment *segment, Run *base)
{
	MemoryContext context =
		AllocSetContextCreate(CurrentMemoryContext, "cuboid layers", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(context);
	const LatticeGraph *graph = plan_cuboids(job, segment, base);
	Cubing cubing = {.job = job,
					 .segment = segment,
					 .graph = graph,
					 .work = palloc(graph->count * sizeof(Work))};

	segment->cuboid_count = graph->count;
	segment->cuboids = MemoryContextAlloc(caller, graph->count * sizeof(StoredCuboid));
	for (int position = 0; position < graph->count; position++)
		cubing.work[position] = (Work){.run = position == 0 ? base : NULL, .parent = -1};
	for (int layer = 0; layer <= graph->depth; layer++)
		build_layer(&cubing, layer);
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(context);
}
