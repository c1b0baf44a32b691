/*
 * parallel.c
 *	  Tasks that the building backend shares with parallel workers, if it gets any.
 */
#include "postgres.h"

#include "access/parallel.h"
#include "access/xact.h"
#include "catalog/pg_proc.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "optimizer/clauses.h"
#include "optimizer/paths.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"

#include "base/compat.h"
#include "job/parallel.h"
#include "catalog/definition.h"
#include "model/create.h"

#define LIBRARY "$libdir/cuboid"

/* A worker is of no use with less. */
#define MIN_MEMORY ((size_t) 16 * 1024 * 1024)

enum
{
	KEY_QUEUE = 1,
	KEY_OPTIONS,
	KEY_TASKS
};

typedef struct TaskQueue
{
	Oid definition;
	uint64 meaning;
	FileSet files;
	size_t memory;
	uint32 task_count;
	pg_atomic_uint32 next_task;
} TaskQueue;

struct ParallelTasks
{
	const TaskKind *kind;
	Job *job;
	void *own_tasks;
	ParallelContext *parallel; /* NULL without workers */
	TaskQueue *queue;
	char *tasks;
};

/* A worker may have read a newer zone database than the leader. */
static uint64
meaning_of(const Model *model)
{
	return model->format ^ model->zone_rules;
}

/* Workers fold the definition's constants, evaluate its expressions and compare measures. */
static bool
is_parallel_safe_cube(const Store *store)
{
	const Model *model = store->model;
	Query *query = makeNode(Query);
	List *expressions = lappend(stored_expressions(model),
								definition_load(store->cube->definition, &(Dependencies){0}));

	for (int i = 0; i < model->source_count; i++)
		if (model->sources[i].opaque)
			return false;
	foreach_ptr(Measure, measure, model->measures)
		if (OidIsValid(measure->function.fn_oid) &&
			func_parallel(measure->function.fn_oid) != PROPARALLEL_SAFE)
			return false;
	query->jointree = makeFromExpr(NIL, (Node *) expressions);
	return max_parallel_hazard(query) == PROPARALLEL_SAFE;
}

int
parallel_worker_count(const Job *job, double bytes)
{
	double shares = bytes / Max((double) min_parallel_table_scan_size * BLCKSZ, 1);
	int most =
		Min(max_parallel_maintenance_workers, (int) (parallel_memory_share(0) / MIN_MEMORY) - 1);
	int workers = (int) Min(shares, most);

	/* A worker makes its model from the definition, which a stored lookup does not have. */
	if (job->store->lookup != FACT_SOURCE)
		return 0;
	return workers > 0 && IsUnderPostmaster && is_parallel_safe_cube(job->store) ? workers : 0;
}

size_t
parallel_memory_share(int workers)
{
	return (size_t) maintenance_work_mem * 1024 / (workers + 1);
}

static void *
share(ParallelContext *parallel, uint64 key, const void *data, size_t size)
{
	void *shared = memcpy(shm_toc_allocate(parallel->toc, size), data, size);

	shm_toc_insert(parallel->toc, key, shared);
	return shared;
}

static void
launch(ParallelTasks *running, const Jsonb *options, int workers)
{
	size_t task_bytes = running->queue->task_count * running->kind->size;

	/* The leader's inserts need an id, which cannot be assigned in parallel mode. */
	GetCurrentTransactionId();
	EnterParallelMode();

	ParallelContext *parallel = CreateParallelContext(LIBRARY, running->kind->worker_main, workers);

	shm_toc_estimate_chunk(&parallel->estimator, sizeof(TaskQueue));
	shm_toc_estimate_chunk(&parallel->estimator, VARSIZE(options));
	shm_toc_estimate_chunk(&parallel->estimator, task_bytes);
	shm_toc_estimate_keys(&parallel->estimator, KEY_TASKS);
	InitializeParallelDSM(parallel);
	share(parallel, KEY_OPTIONS, options, VARSIZE(options));
	running->queue = share(parallel, KEY_QUEUE, running->queue, sizeof(TaskQueue));
	running->tasks = share(parallel, KEY_TASKS, running->tasks, task_bytes);
	running->parallel = parallel;
	pg_atomic_init_u32(&running->queue->next_task, 0);
	LaunchParallelWorkers(parallel);
}

ParallelTasks *
parallel_tasks_start(Job *job, FileSet *files, const TaskKind *kind, void *tasks, int count,
					 int workers)
{
	ParallelTasks *running = palloc(sizeof(ParallelTasks));

	*running = (ParallelTasks){.kind = kind,
							   .job = job,
							   .own_tasks = tasks,
							   .queue = palloc(sizeof(TaskQueue)),
							   .tasks = tasks};
	*running->queue = (TaskQueue){.definition = job->store->cube->definition,
								  .meaning = meaning_of(job->store->model),
								  .files = *files,
								  .memory = parallel_memory_share(Max(workers, 0)),
								  .task_count = count};
	pg_atomic_init_u32(&running->queue->next_task, 0);
	if (workers > 0 && count > 0)
		launch(running, job->store->cube->options, Min(workers, count));
	return running;
}

static void
perform_tasks(const TaskKind *kind, Job *job, const Model *model, TaskQueue *queue, char *tasks)
{
	TaskContext worker = {job, model, &queue->files, queue->memory};
	MemoryContext context =
		AllocSetContextCreate(CurrentMemoryContext, "cuboid task", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(context);

	for (uint32 task; (task = pg_atomic_fetch_add_u32(&queue->next_task, 1)) < queue->task_count;)
	{
		kind->perform(&worker, tasks + task * kind->size);
		MemoryContextReset(context);
	}
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(context);
}

int
parallel_tasks_finish(ParallelTasks *running)
{
	perform_tasks(running->kind, running->job, running->job->store->model, running->queue,
				  running->tasks);
	if (running->parallel == NULL)
		return 0;

	int workers = running->parallel->nworkers_launched;

	WaitForParallelWorkersToFinish(running->parallel);
	memcpy(running->own_tasks, running->tasks, running->queue->task_count * running->kind->size);
	DestroyParallelContext(running->parallel);
	ExitParallelMode();
	return workers;
}

const char *
parallel_step_detail(int workers)
{
	return workers == 0 ? NULL
						: psprintf("with %d parallel worker%s", workers, workers > 1 ? "s" : "");
}

void
parallel_tasks_work(const TaskKind *kind, shm_toc *toc)
{
	TaskQueue *queue = shm_toc_lookup(toc, KEY_QUEUE, false);
	const Model *model = model_create(definition_load(queue->definition, &(Dependencies){0}),
									  shm_toc_lookup(toc, KEY_OPTIONS, false));

	/* If the definition has come to mean something else meanwhile, the leader does the work. */
	if (meaning_of(model) == queue->meaning)
		perform_tasks(kind, NULL, model, queue, shm_toc_lookup(toc, KEY_TASKS, false));
}
