/*
 * layers.c
 *	  The cuboids of segments, from their base cuboids down.
 *
 * Each is computed from the smallest of its direct parents, which is kept in a temporary file for
 * as long as it is the best that some unbuilt cuboid has.  The leader stores one layer while the
 * workers start on the next.  A cuboid that is precubed only needs putting in order.
 */
#include "postgres.h"

#include <math.h>

#include "access/table.h"
#include "utils/memutils.h"

#include "base/compat.h"
#include "catalog/data_tables.h"
#include "cubing/derive.h"
#include "job/parallel.h"
#include "materialize/cuboid_plan.h"
#include "materialize/layers.h"
#include "materialize/precubed.h"
#include "materialize/readback.h"
#include "selection/choose.h"
#include "selection/greedy.h"
#include "storage/bitpack.h"

/* What one child needs to be rolled up at full speed. */
#define CHILD_MEMORY ((size_t) 32 * 1024 * 1024)

/* With workers, tasks are cut so that each has about this many to choose from. */
#define TASKS_PER_WORKER 3

/* What it takes to keep track of one cuboid, from its plan to its segment's catalog row. */
#define CUBOID_MEMORY 512

/* A segment may have this many cuboids, however little memory is allowed. */
#define ASSURED_CUBOIDS (1 << 18)

/* Segments are cubed together, for the workers' sake, up to this many cuboids. */
#define CUBOIDS_AT_ONCE 16384

typedef struct CuboidNode
{
	Segment *segment;
	StoredCuboid *stored;
	const LatticeNode *lattice;
	struct CuboidNode *siblings; /* the nodes of its segment, in the order of their graph */

	const Precubed *precubed; /* with no slices, none */
	ParkedRun run;
	struct CuboidNode *parent; /* the smallest so far */
	int users;				   /* unbuilt cuboids whose parent it is, and one until it is stored */
} CuboidNode;

/* Some children of one parent, or one cuboid that is precubed. */
typedef struct DeriveTask
{
	ParkedRun parent;
	int sorted_keys;
	uint8 key_bits[MAX_DIMENSIONS + 1];
	int count;
	KeySet keys[MAX_DERIVED];
	ParkedRun children[MAX_DERIVED]; /* the result */
	int first_child;				 /* among the nodes of the layer */
} DeriveTask;

typedef struct Layer
{
	int number;
	List *nodes;
	Relation table;

	int task_count;
	DeriveTask *tasks;
	ParallelTasks *running;
} Layer;

typedef struct Cubing
{
	Job *job;
	FileSet *files;
	int depth;
	Layer layers[MAX_DIMENSIONS + 1];
	int stored;
	int total;
} Cubing;

static void
derive_children(const TaskContext *worker, void *argument)
{
	DeriveTask *task = argument;
	Run *parent = run_open(worker->files, task->parent, &worker->model->layout);
	Run *children[MAX_DERIVED];

	for (int i = 0; i < task->count; i++)
		children[i] = run_create(worker->files, pg_popcount64(task->keys[i]), parent->layout);
	cuboids_derive(parent, task->sorted_keys, task->key_bits, task->keys, children, task->count,
				   worker->memory);
	for (int i = 0; i < task->count; i++)
		task->children[i] = run_park(children[i]);
	run_close(parent);
}

static const TaskKind deriving = {sizeof(DeriveTask), derive_children, "cuboid_layer_worker"};

PGDLLEXPORT WorkerMain cuboid_layer_worker;

void
cuboid_layer_worker(dsm_segment *segment, shm_toc *toc)
{
	parallel_tasks_work(&deriving, toc);
}

int
cuboid_key_bits(const Segment *segment, CuboidId cuboid, uint8 *bits)
{
	int count = 0;

	bits[count++] = bit_width(segment->unmatched);
	for (int i = 0; i < segment->dimension_count; i++)
		if (cuboid & dimension_bit((int) segment->key_order[i], segment->dimension_count))
			bits[count++] = bit_width(segment->code_limits[segment->key_order[i]] - 1);
	return count;
}

/* The largest parents first, and the children of one parent together; precubed ones last. */
static int
by_parent(const ListCell *a, const ListCell *b)
{
	const CuboidNode *first = ((const CuboidNode *) lfirst(a))->parent;
	const CuboidNode *second = ((const CuboidNode *) lfirst(b))->parent;
	bool first_precubed = ((const CuboidNode *) lfirst(a))->precubed->slices > 0;
	bool second_precubed = ((const CuboidNode *) lfirst(b))->precubed->slices > 0;

	if (first_precubed != second_precubed)
		return first_precubed ? 1 : -1;
	if (first->run.cell_count != second->run.cell_count)
		return first->run.cell_count > second->run.cell_count ? -1 : 1;
	if (first->segment != second->segment)
		return first->segment->id < second->segment->id ? -1 : 1;
	return (first > second) - (first < second);
}

static DeriveTask *
add_task(Layer *layer, int first_child, const CuboidNode *like, ParkedRun input, int sorted_keys)
{
	DeriveTask *task = &layer->tasks[layer->task_count++];

	*task = (DeriveTask){.parent = input, .sorted_keys = sorted_keys, .first_child = first_child};
	cuboid_key_bits(like->segment, like->stored->id, task->key_bits);
	return task;
}

/* No task takes more children than this, or reads more cells for them, unless it has only one. */
static void
make_tasks(Layer *layer, int most_children, double most_cells)
{
	DeriveTask *task = NULL;

	list_sort(layer->nodes, by_parent);
	layer->tasks = palloc_extended(list_length(layer->nodes) * sizeof(DeriveTask), MCXT_ALLOC_HUGE);
	for (int i = 0; i < list_length(layer->nodes); i++)
	{
		const CuboidNode *child = list_nth(layer->nodes, i);
		const CuboidNode *parent = child->precubed->slices > 0 ? child : child->parent;

		if (child->precubed->slices == 1)
			continue;
		if (child->precubed->slices > 1)
			task = add_task(layer, i, child, child->precubed->run, child->precubed->sorted_keys);
		else if (task == NULL || parent != ((CuboidNode *) list_nth(layer->nodes, i - 1))->parent ||
				 task->count >= most_children ||
				 (double) (task->count + 1) * (double) parent->run.cell_count > most_cells)
			task = add_task(layer, i, parent, parent->run, parent->run.key_count);
		task->keys[task->count++] =
			inherited_key_set(child->segment, parent->stored->id, child->stored->id);
	}
}

static void
start_layer(Cubing *cubing, Layer *layer)
{
	double cells = 0;

	foreach_ptr(CuboidNode, node, layer->nodes)
		if (node->precubed->slices != 1)
			cells += (double) (node->precubed->slices > 1 ? node->precubed->run : node->parent->run)
						 .cell_count;

	int workers = parallel_worker_count(cubing->job, cells * TYPICAL_CELL_BYTES);

	make_tasks(layer, (int) Min(parallel_memory_share(workers) / CHILD_MEMORY, MAX_DERIVED),
			   workers == 0 ? cells : cells / (TASKS_PER_WORKER * (workers + 1)));
	layer->running = parallel_tasks_start(cubing->job, cubing->files, &deriving, layer->tasks,
										  layer->task_count, workers);
}

static void
release(Cubing *cubing, CuboidNode *node)
{
	Assert(node->users > 0);
	if (--node->users == 0)
		run_discard(cubing->files, node->run);
}

static void
take_result(Cubing *cubing, CuboidNode *node, ParkedRun run)
{
	node->run = run;
	node->stored->cells = run.cell_count;
	if (node->parent != NULL)
	{
		node->stored->parent = node->parent->stored->id;
		release(cubing, node->parent);
	}
	for (int i = 0; i < node->lattice->child_count; i++)
	{
		CuboidNode *child = &node->siblings[node->lattice->children[i]];
		CuboidNode *rival = child->parent;

		/* Of equals the first in the graph wins, in whatever order they were computed. */
		if (rival != NULL &&
			(rival->run.cell_count != run.cell_count ? rival->run.cell_count < run.cell_count
													 : rival < node))
			continue;
		if (rival != NULL)
			release(cubing, rival);
		child->parent = node;
		node->users++;
	}
}

static void
begin_step(Cubing *cubing, const Layer *layer)
{
	job_step_begin(cubing->job, PHASE_CUBOIDS, psprintf("layer %d", layer->number));
	job_report_cuboids(cubing->job, layer->number, cubing->stored, cubing->total);
}

static void
finish_layer(Cubing *cubing, Layer *layer)
{
	begin_step(cubing, layer);

	int workers = parallel_tasks_finish(layer->running);

	for (const DeriveTask *task = layer->tasks; task < layer->tasks + layer->task_count; task++)
		for (int i = 0; i < task->count; i++)
			take_result(cubing, list_nth(layer->nodes, task->first_child + i), task->children[i]);
	foreach_ptr(CuboidNode, node, layer->nodes)
		if (node->precubed->slices == 1)
			take_result(cubing, node, node->precubed->run);
		else
			run_discard(cubing->files, node->precubed->run);
	pfree(layer->tasks);
	job_step_end(cubing->job, 0, parallel_step_detail(workers));
}

static void
store_layer(Cubing *cubing, Layer *layer)
{
	int64 cells = 0;

	begin_step(cubing, layer);
	foreach_ptr(CuboidNode, node, layer->nodes)
	{
		Run *run = run_open(cubing->files, node->run, &cubing->job->store->model->layout);

		layer_write(layer->table, run, &node->stored->tree);
		run_close(run);
		release(cubing, node);
		cells += node->stored->cells;
		job_report_cuboids(cubing->job, layer->number, ++cubing->stored, cubing->total);
	}
	table_close(layer->table, NoLock);
	job_step_end(cubing->job, cells, NULL);
}

static void
add_segment(Cubing *cubing, Segment *segment, const LatticeGraph *graph, ParkedRun base,
			const Precubed *precubed)
{
	static const Precubed not_precubed;
	CuboidNode *nodes = palloc(graph->count * sizeof(CuboidNode));

	segment->cuboid_count = graph->count;
	segment->cuboids =
		MemoryContextAlloc(GetMemoryChunkContext(segment), graph->count * sizeof(StoredCuboid));
	for (int i = 0; i < graph->count; i++)
	{
		const LatticeNode *lattice = &graph->nodes[i];
		Layer *layer = &cubing->layers[lattice->layer];

		segment->cuboids[i] =
			(StoredCuboid){.id = lattice->cuboid,
						   .parent = lattice->cuboid,
						   .layer = lattice->layer,
						   .tree = {.segment = segment->id, .cuboid = (int64) lattice->cuboid}};
		nodes[i] = (CuboidNode){.segment = segment,
								.stored = &segment->cuboids[i],
								.lattice = lattice,
								.siblings = nodes,
								.precubed = precubed != NULL ? &precubed[i] : &not_precubed,
								.users = 1};
		layer->nodes = lappend(layer->nodes, &nodes[i]);
	}
	cubing->depth = Max(cubing->depth, graph->depth);
	cubing->total += graph->count;
	take_result(cubing, &nodes[0], base);
}

static void
build_together(Job *job, FileSet *files, List *segments, const ParkedRun *bases,
			   const Segment *former)
{
	LatticeGraph **graphs = plan_cuboids(job, files, segments, bases);
	Precubed **precubed = former != NULL ? precube_from_stored(job, files, former, graphs[0])
										 : precube_in_memory(job, files, segments, graphs, bases);
	Cubing cubing = {.job = job, .files = files, .depth = -1};

	for (int i = 0; i < list_length(segments); i++)
		if (graphs[i] != NULL)
			add_segment(&cubing, list_nth(segments, i), graphs[i], bases[i], precubed[i]);
	job_report_cuboids(job, 0, 0, cubing.total);
	for (int number = 0; number <= cubing.depth; number++)
	{
		cubing.layers[number].number = number;
		cubing.layers[number].table = layer_table_for_build(job->store, number);
	}
	for (int number = 0; number < cubing.depth; number++)
	{
		start_layer(&cubing, &cubing.layers[number + 1]);
		store_layer(&cubing, &cubing.layers[number]);
		finish_layer(&cubing, &cubing.layers[number + 1]);
	}
	if (cubing.depth >= 0)
		store_layer(&cubing, &cubing.layers[cubing.depth]);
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
layers_build(Job *job, FileSet *files, List *segments, const ParkedRun *bases,
			 const Segment *former)
{
	int at_once = Max(CUBOIDS_AT_ONCE / most_cuboids(job->store->model), 1);
	MemoryContext context =
		AllocSetContextCreate(CurrentMemoryContext, "cuboid layers", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(context);
	int first = 0;

	Assert(former == NULL || list_length(segments) == 1);
	do
	{
		build_together(job, files, list_truncate(list_copy_tail(segments, first), at_once),
					   bases + first, former);
		MemoryContextReset(context);
		first += at_once;
	} while (first < list_length(segments));
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(context);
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
