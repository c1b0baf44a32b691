/*
 * layer_work.c
 *	  Computing the cuboids of one layer from their parents, with workers.
 *
 * A task reads one parent for several of its children.  More tasks share the work more evenly, but
 * read a parent more often.
 */
#include "postgres.h"

#include <math.h>

#include "base/compat.h"
#include "job/parallel.h"
#include "materialize/cuboid_keys.h"
#include "materialize/layer_work.h"

/* With workers, tasks are cut so that each has about this many to choose from. */
#define TASKS_PER_WORKER 4

/* But not so finely that they would do less for each cell that they read, as DerivingCost counts.
 */
#define LEAST_WORK_PER_CELL 48

/* More sorters at once would crowd each other out of the cache. */
#define MAX_SORTERS 8

/* The option "inmem" is obeyed unless an array would be this many times as slow as sorting. */
#define INMEM_PATIENCE 4
#define NEGLIGIBLE_WORK 1e6

/* An array may be this large, however little memory is allowed. */
#define ASSURED_MEMORY ((size_t) 4 * 1024 * 1024)

typedef struct DeriveTask
{
	ParkedRun parent;
	ParkedSpool survey; /* none unless it has an array */
	Derivation derivation;
	ParkedRun children[MAX_DERIVED]; /* the result */
} DeriveTask;

struct LayerWork
{
	List *nodes; /* in the order of the tasks' children */
	size_t memory;
	int task_count;
	DeriveTask *tasks;
	ParallelTasks *running;
};

static void
derive_children(const TaskContext *worker, void *argument)
{
	DeriveTask *task = argument;
	const Derivation *derivation = &task->derivation;
	Run *parent = run_open(worker->files, task->parent, &worker->model->layout);
	Run *children[MAX_DERIVED];

	for (int i = 0; i < derivation->count; i++)
		children[i] = run_create(worker->files, pg_popcount64(derivation->keys[i]), parent->layout);
	cuboids_derive(derivation, survey_open(worker->files, task->survey, parent->layout, true),
				   parent, children, worker->memory);
	for (int i = 0; i < derivation->count; i++)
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

static KeySet
keys_of(const CuboidNode *node)
{
	return cuboid_key_set(node->segment, node->stored->id);
}

static void
choose_algorithm(CuboidNode *node, Algorithm option, size_t memory)
{
	int64 cells = node->parent->run.cell_count;
	DerivingCost sorting = cost_by_sorting(cells);
	DerivingCost array =
		cost_in_array(node->plan->survey, keys_of(node->parent), cells, keys_of(node));
	double bearable =
		option == ALGORITHM_INMEM ? INMEM_PATIENCE * sorting.work + NEGLIGIBLE_WORK : sorting.work;

	node->in_array =
		array.work <= bearable && array.least_memory <= (double) Max(memory / 2, ASSURED_MEMORY);
	node->cost = node->in_array ? array : sorting;
}

/* The largest parents first, and the children of one parent together. */
static int
by_parent(const ListCell *a, const ListCell *b)
{
	const CuboidNode *first = ((const CuboidNode *) lfirst(a))->parent;
	const CuboidNode *second = ((const CuboidNode *) lfirst(b))->parent;

	if (first->run.cell_count != second->run.cell_count)
		return first->run.cell_count > second->run.cell_count ? -1 : 1;
	if (first->segment != second->segment)
		return first->segment->id < second->segment->id ? -1 : 1;
	if (first != second)
		return first < second ? -1 : 1;
	return (lfirst(a) > lfirst(b)) - (lfirst(a) < lfirst(b));
}

static CuboidNode *
node_at(const LayerWork *work, int position)
{
	return list_nth(work->nodes, position);
}

/* Takes nodes from "first" on, up to about so much work, and returns where it stopped. */
static int
add_task(LayerWork *work, int first, int end, double *work_left, double share)
{
	const CuboidNode *parent = node_at(work, first)->parent;
	DeriveTask *task = &work->tasks[work->task_count++];
	Derivation *derivation = &task->derivation;
	double memory = 0;
	int sorters = 0;

	*task = (DeriveTask){.parent = parent->run, .derivation.parent_keys = keys_of(parent)};
	base_key_bits(parent->segment, derivation->key_bits);
	for (; first < end && derivation->count < MAX_DERIVED; first++)
	{
		const CuboidNode *child = node_at(work, first);

		memory += child->cost.memory;
		sorters += !child->in_array;
		if (derivation->count > 0 && (memory > (double) work->memory || sorters > MAX_SORTERS ||
									  child->cost.work / 2 > share))
			break;
		share -= child->cost.work;
		*work_left -= child->cost.work;
		derivation->in_array[derivation->count] = child->in_array;
		derivation->keys[derivation->count++] = keys_of(child);
		if (child->in_array)
			task->survey = child->plan->parked_survey;
	}
	return first;
}

/* Divides the children of the parent that starts there in even tasks, and returns their end. */
static int
add_family(LayerWork *work, int first, double layer_work, int processes)
{
	const CuboidNode *parent = node_at(work, first)->parent;
	double left = 0;
	int end = first;

	while (end < list_length(work->nodes) && node_at(work, end)->parent == parent)
		left += node_at(work, end++)->cost.work;

	double most = Max(layer_work / (TASKS_PER_WORKER * processes),
					  (double) parent->run.cell_count * LEAST_WORK_PER_CELL);
	double tasks =
		Max(ceil((double) (end - first) / MAX_DERIVED), processes > 1 ? ceil(left / most) : 1);

	/* Where this is most of the layer, every process should get as many. */
	if (left > layer_work / 2)
		tasks = ceil(tasks / processes) * processes;
	while (first < end)
	{
		first = add_task(work, first, end, &left, left / tasks);
		tasks = Max(tasks - 1, 1);
	}
	return end;
}

LayerWork *
layer_work_start(Job *job, FileSet *files, List *nodes)
{
	LayerWork *work = palloc(sizeof(LayerWork));
	double cells = 0;
	double total = 0;

	foreach_ptr(CuboidNode, node, nodes)
		cells += (double) node->parent->run.cell_count;

	int workers = parallel_worker_count(job, cells * TYPICAL_CELL_BYTES);

	list_sort(nodes, by_parent);
	*work = (LayerWork){
		.nodes = nodes,
		.memory = parallel_memory_share(workers),
		.tasks = palloc_extended(list_length(nodes) * sizeof(DeriveTask), MCXT_ALLOC_HUGE)};
	foreach_ptr(CuboidNode, node, nodes)
	{
		choose_algorithm(node, job->store->model->options.algorithm, work->memory);
		total += node->cost.work;
	}
	for (int first = 0; first < list_length(nodes);)
		first = add_family(work, first, total, workers + 1);
	work->running =
		parallel_tasks_start(job, files, &deriving, work->tasks, work->task_count, workers);
	return work;
}

int
layer_work_finish(LayerWork *work)
{
	int workers = parallel_tasks_finish(work->running);
	int position = 0;

	for (const DeriveTask *task = work->tasks; task < work->tasks + work->task_count; task++)
		for (int i = 0; i < task->derivation.count; i++)
			node_at(work, position++)->run = task->children[i];
	pfree(work->tasks);
	return workers;
}
