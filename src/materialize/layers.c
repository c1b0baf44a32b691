/*
 * layers.c
 *	  The cuboids of segments, from their base cuboids down.
 *
 * Each is computed from the smallest of its direct parents, which is kept in a temporary file for
 * as long as it is the best that some unbuilt cuboid has.  The leader stores one layer while the
 * workers start on the next, and stores the base cuboids while they choose the others.
 */
#include "postgres.h"

#include <math.h>

#include "access/table.h"
#include "utils/memutils.h"

#include "base/compat.h"
#include "catalog/data_tables.h"
#include "job/parallel.h"
#include "materialize/layer_work.h"
#include "materialize/layers.h"
#include "materialize/readback.h"
#include "selection/choose.h"
#include "selection/greedy.h"

#define ALGORITHM_STEP "algorithm"

/* What it takes to keep track of one cuboid, from its plan to its segment's catalog row. */
#define CUBOID_MEMORY 512

/* A segment may have this many cuboids, however little memory is allowed. */
#define ASSURED_CUBOIDS (1 << 18)

/* Segments are cubed together, for the workers' sake, up to this many cuboids. */
#define CUBOIDS_AT_ONCE 16384

typedef struct Layer
{
	List *nodes;
	Relation table;
} Layer;

typedef struct Cubing
{
	Job *job;
	FileSet *files;
	int depth;
	Layer layers[MAX_DIMENSIONS + 1];
	int stored;
	int total;

	/* Of the cuboids that were computed from a parent, in all segments so far. */
	int64 derived;
	int64 in_arrays;
} Cubing;

static void
release(Cubing *cubing, CuboidNode *node)
{
	Assert(node->users > 0);
	if (--node->users == 0)
		run_discard(cubing->files, node->run);
}

/* Of equals the first in the graph wins, in whatever order they were computed. */
static bool
is_smaller(const CuboidNode *node, const CuboidNode *rival)
{
	return node->stored->cells != rival->stored->cells ? node->stored->cells < rival->stored->cells
													   : node < rival;
}

static void
take_result(Cubing *cubing, CuboidNode *node)
{
	if (!node->is_stored)
		node->stored->cells = node->run.cell_count;
	if (node->parent != NULL)
	{
		node->stored->parent = node->parent->stored->id;
		release(cubing, node->parent);
	}
	for (int i = 0; i < node->lattice->child_count; i++)
	{
		CuboidNode *child = &node->siblings[node->lattice->children[i]];

		if (child->parent != NULL && !is_smaller(node, child->parent))
			continue;
		if (child->parent != NULL)
			release(cubing, child->parent);
		child->parent = node;
		node->users++;
	}
}

static void
begin_step(Cubing *cubing, int number)
{
	job_step_begin(cubing->job, PHASE_CUBOIDS, psprintf("layer %d", number));
	job_report_cuboids(cubing->job, number, cubing->stored, cubing->total);
}

static LayerWork *
start_layer(Cubing *cubing, int number)
{
	List *unbuilt = NIL;

	foreach_ptr(CuboidNode, node, cubing->layers[number].nodes)
	{
		CuboidNode *parent = node->parent;

		if (node->is_stored)
			continue;
		if (parent->run.cell_count == 0)
			parent->run = stored_cuboid_park(cubing->job->store, parent->stored,
											 cubing->job->snapshot, cubing->files);
		unbuilt = lappend(unbuilt, node);
	}
	return layer_work_start(cubing->job, cubing->files, unbuilt);
}

static char *
explain_algorithm(const Cubing *cubing)
{
	Algorithm option = cubing->job->store->model->options.algorithm;

	if (option == ALGORITHM_LAYER ||
		(option == ALGORITHM_INMEM && cubing->in_arrays == cubing->derived))
		return psprintf("%s, as the options ask", option == ALGORITHM_LAYER ? "layer" : "inmem");
	if (cubing->in_arrays == 0)
		return "layer, since no cuboid is large and dense";
	return psprintf("inmem for the " INT64_FORMAT " of " INT64_FORMAT
					" cuboids that are dense enough%s",
					cubing->in_arrays, cubing->derived,
					cubing->in_arrays < cubing->derived ? ", otherwise layer" : "");
}

static void
finish_layer(Cubing *cubing, int number, LayerWork *work)
{
	int64 cells_in_arrays = 0;

	begin_step(cubing, number);

	int workers = layer_work_finish(work);

	foreach_ptr(CuboidNode, node, cubing->layers[number].nodes)
	{
		take_result(cubing, node);
		cubing->derived += !node->is_stored;
		cubing->in_arrays += node->in_array;
		cells_in_arrays += node->in_array ? node->stored->cells : 0;
	}
	job_step_end(cubing->job, 0, parallel_step_detail(workers));
	job_step_begin(cubing->job, PHASE_CUBOIDS, ALGORITHM_STEP);
	job_step_end(cubing->job, cells_in_arrays, explain_algorithm(cubing));
}

static void
store_run(const Cubing *cubing, int layer, ParkedRun parked, StoredTree *tree)
{
	Run *run = run_open(cubing->files, parked, &cubing->job->store->model->layout);

	layer_write(cubing->layers[layer].table, run, tree);
	run_close(run);
}

static void
store_layer(Cubing *cubing, int number)
{
	int64 cells = 0;

	begin_step(cubing, number);
	foreach_ptr(CuboidNode, node, cubing->layers[number].nodes)
	{
		if (!node->is_stored)
		{
			store_run(cubing, number, node->run, &node->stored->tree);
			cells += node->stored->cells;
		}
		release(cubing, node);
		job_report_cuboids(cubing->job, number, ++cubing->stored, cubing->total);
	}
	table_close(cubing->layers[number].table, NoLock);
	job_step_end(cubing->job, cells, NULL);
}

static StoredCuboid
unbuilt_cuboid(const Segment *segment, CuboidId id, int layer)
{
	return (StoredCuboid){id, id, layer, .tree = {.segment = segment->id, .cuboid = (int64) id}};
}

static void
store_base(Cubing *cubing, Segment *segment, ParkedRun base)
{
	segment->cuboid_count = 1;
	segment->cuboids = palloc(sizeof(StoredCuboid));
	*segment->cuboids = unbuilt_cuboid(segment, base_cuboid(segment->dimension_count), 0);
	segment->cuboids->cells = base.cell_count;
	store_run(cubing, 0, base, &segment->cuboids->tree);
}

static int
by_descending_id(const void *id, const void *cuboid)
{
	CuboidId sought = *(const CuboidId *) id;
	CuboidId found = ((const StoredCuboid *) cuboid)->id;

	return (sought < found) - (sought > found);
}

static const StoredCuboid *
find_cuboid(const Segment *segment, CuboidId id)
{
	return bsearch(&id, segment->cuboids, segment->cuboid_count, sizeof(StoredCuboid),
				   by_descending_id);
}

/* Its cuboids so far are stored.  Those that the plan has stay, in whatever layer they are. */
static void
add_segment(Cubing *cubing, Segment *segment, const SegmentPlan *plan, ParkedRun base)
{
	const LatticeGraph *graph = plan->graph;
	const Segment before = *segment;
	CuboidNode *nodes = palloc(graph->count * sizeof(CuboidNode));

	segment->cuboid_count = graph->count;
	segment->cuboids =
		MemoryContextAlloc(GetMemoryChunkContext(segment), graph->count * sizeof(StoredCuboid));
	for (int i = 0; i < graph->count; i++)
	{
		const LatticeNode *lattice = &graph->nodes[i];
		const StoredCuboid *stored = find_cuboid(&before, lattice->cuboid);
		Layer *layer = &cubing->layers[lattice->layer];

		segment->cuboids[i] =
			stored != NULL ? *stored : unbuilt_cuboid(segment, lattice->cuboid, lattice->layer);
		nodes[i] = (CuboidNode){.segment = segment,
								.plan = plan,
								.stored = &segment->cuboids[i],
								.lattice = lattice,
								.siblings = nodes,
								.users = 1,
								.is_stored = stored != NULL};
		layer->nodes = lappend(layer->nodes, &nodes[i]);
	}
	cubing->depth = Max(cubing->depth, graph->depth);
	cubing->total += graph->count;
	nodes[0].run = base;
	take_result(cubing, &nodes[0]);
}

static SegmentPlan *
plan_and_store_bases(Cubing *cubing, List *segments, const ParkedRun *bases)
{
	Job *job = cubing->job;
	int64 cells = 0;

	for (int i = 0; i < list_length(segments); i++)
		cells += ((Segment *) list_nth(segments, i))->cuboid_count == 0 ? bases[i].cell_count : 0;
	cubing->layers[0].table = layer_table_for_build(job->store, 0);

	Planning *planning = planning_start(job, cubing->files, segments, bases, cells);

	job_step_begin(job, PHASE_CUBOIDS, ALGORITHM_STEP);
	job_step_end(job, 0, explain_algorithm(cubing));
	if (cells > 0)
	{
		begin_step(cubing, 0);
		for (int i = 0; i < list_length(segments); i++)
			store_base(cubing, list_nth(segments, i), bases[i]);
		job_step_end(job, cells, NULL);
	}
	return planning_finish(planning);
}

static void
build_together(Cubing *cubing, List *segments, const ParkedRun *bases)
{
	const SegmentPlan *plans = plan_and_store_bases(cubing, segments, bases);

	for (int i = 0; i < list_length(segments); i++)
		add_segment(cubing, list_nth(segments, i), &plans[i], bases[i]);
	begin_step(cubing, 0);
	for (int number = 1; number <= cubing->depth; number++)
		cubing->layers[number].table = layer_table_for_build(cubing->job->store, number);
	job_step_end(cubing->job, 0, NULL);
	for (int number = 0; number < cubing->depth; number++)
	{
		LayerWork *next = start_layer(cubing, number + 1);

		store_layer(cubing, number);
		finish_layer(cubing, number + 1, next);
	}
	store_layer(cubing, cubing->depth);
	for (int i = 0; i < list_length(segments); i++)
		spool_discard(cubing->files, plans[i].parked_survey);
}

/* That one segment can have. */
static int
most_cuboids(const Model *model)
{
	const CuboidPolicy *policy = model->options.policy;
	double chosen = isinf(policy->budget) ? MAX_LISTED_CUBOIDS : MAX_GREEDY_CUBOIDS + 1;

	return (int) Min(rules_count(policy->rules), chosen) + policy->always_count;
}

void
layers_build(Job *job, FileSet *files, List *segments, const ParkedRun *bases)
{
	int at_once = Max(CUBOIDS_AT_ONCE / most_cuboids(job->store->model), 1);
	MemoryContext context =
		AllocSetContextCreate(CurrentMemoryContext, "cuboid layers", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(context);
	Cubing cubing = {0};

	for (int first = 0; first < list_length(segments); first += at_once)
	{
		cubing = (Cubing){job, files, .derived = cubing.derived, .in_arrays = cubing.in_arrays};
		build_together(&cubing, list_truncate(list_copy_tail(segments, first), at_once),
					   bases + first);
		MemoryContextReset(context);
	}
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(context);
}

void
layers_plan_again(Job *job, Segment *segment, const Segment *former)
{
	FileSet *files = file_set_create();
	ParkedRun base = stored_cuboid_park(job->store, former->cuboids, job->snapshot, files);
	int64 kept_cells = 0;

	segment->id = former->id;
	segment->cuboids = former->cuboids;
	segment->cuboid_count = former->cuboid_count;
	layers_build(job, files, list_make1(segment), &base);

	job_step_begin(job, PHASE_CUBOIDS, "kept cuboids");
	for (int i = 0; i < former->cuboid_count; i++)
	{
		const StoredCuboid *cuboid = &former->cuboids[i];

		if (find_cuboid(segment, cuboid->id) != NULL)
			kept_cells += cuboid->cells;
		else
			layer_delete(layer_table_for_build(job->store, cuboid->layer), &cuboid->tree,
						 job->snapshot);
	}
	job_step_end(job, kept_cells, NULL);
}

void
layers_require_memory(const Store *store, List *segments)
{
	const CuboidPolicy *policy = store->model->options.policy;
	int64 allowed = Max((int64) (parallel_memory_share(0) / CUBOID_MEMORY), ASSURED_CUBOIDS);
	int count;

	/* A cube that has been built must be able to stay up to date. */
	foreach_ptr(Segment, segment, segments)
		allowed = Max(allowed, segment->cuboid_count);
	if (!isinf(policy->budget) || most_cuboids(store->model) <= allowed)
		return;
	pfree(choose_cuboids(policy, NULL, &count));
	if (count > allowed)
		ereport(
			ERROR, errcode(ERRCODE_CONFIGURATION_LIMIT_EXCEEDED),
			errmsg("cube \"%s\" has too many cuboids for maintenance_work_mem", store->cube->name),
			errdetail("Building %d cuboids takes %d MB.", count,
					  (int) ceil((double) count * CUBOID_MEMORY / (1024 * 1024))),
			errhint("Give \"budget\" a number, narrow the \"groups\", or raise "
					"maintenance_work_mem."));
}
