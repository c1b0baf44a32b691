/*
 * crew.c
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
#include "build/crew.h"
#include "catalog/definition.h"

#define LIBRARY "$libdir/cuboid"

/* A worker is of no use with less. */
#define MIN_MEMORY ((size_t) 16 * 1024 * 1024)

enum
{
	KEY_BOARD = 1,
	KEY_OPTIONS,
	KEY_TASKS
};

typedef struct Board
{
	Oid definition;
	uint64 format;
	FileSet files;
	size_t memory;
	uint32 task_count;
	pg_atomic_uint32 next_task;
} Board;

struct Crew
{
	const TaskKind *kind;
	Job *job;
	void *own_tasks;
	ParallelContext *parallel; /* NULL without workers */
	Board *board;
	char *tasks;
};

/* Workers fold the definition's constants, evaluate its expressions and compare measures. */
static bool
is_parallel_safe_cube(const Cube *cube)
{
	const Model *model = cube->model;
	Query *query = makeNode(Query);
	List *expressions =
		lappend(stored_expressions(model), definition_load(cube->definition, &(Dependencies){0}));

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
crew_size(const Job *job, double bytes)
{
	double shares = bytes / Max((double) min_parallel_table_scan_size * BLCKSZ, 1);
	int most = Min(max_parallel_maintenance_workers, (int) (crew_memory(0) / MIN_MEMORY) - 1);
	int workers = (int) Min(shares, most);

	/* A worker makes its model from the definition, which a lookup's snapshot does not have. */
	if (snapshot_lookup(job->cube->id) != 0)
		return 0;
	return workers > 0 && IsUnderPostmaster && is_parallel_safe_cube(job->cube) ? workers : 0;
}

size_t
crew_memory(int workers)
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
launch(Crew *crew, const Jsonb *options, int workers)
{
	size_t task_bytes = crew->board->task_count * crew->kind->size;

	/* The leader's inserts need an id, which cannot be assigned in parallel mode. */
	GetCurrentTransactionId();
	EnterParallelMode();

	ParallelContext *parallel = CreateParallelContext(LIBRARY, crew->kind->worker_main, workers);

	shm_toc_estimate_chunk(&parallel->estimator, sizeof(Board));
	shm_toc_estimate_chunk(&parallel->estimator, VARSIZE(options));
	shm_toc_estimate_chunk(&parallel->estimator, task_bytes);
	shm_toc_estimate_keys(&parallel->estimator, KEY_TASKS);
	InitializeParallelDSM(parallel);
	share(parallel, KEY_OPTIONS, options, VARSIZE(options));
	crew->board = share(parallel, KEY_BOARD, crew->board, sizeof(Board));
	crew->tasks = share(parallel, KEY_TASKS, crew->tasks, task_bytes);
	crew->parallel = parallel;
	pg_atomic_init_u32(&crew->board->next_task, 0);
	LaunchParallelWorkers(parallel);
}

Crew *
crew_start(Job *job, FileSet *files, const TaskKind *kind, void *tasks, int count, int workers)
{
	Crew *crew = palloc(sizeof(Crew));

	*crew = (Crew){.kind = kind,
				   .job = job,
				   .own_tasks = tasks,
				   .board = palloc(sizeof(Board)),
				   .tasks = tasks};
	*crew->board = (Board){.definition = job->cube->definition,
						   .format = job->cube->model->format,
						   .files = *files,
						   .memory = crew_memory(Max(workers, 0)),
						   .task_count = count};
	pg_atomic_init_u32(&crew->board->next_task, 0);
	if (workers > 0 && count > 0)
		launch(crew, job->cube->options, Min(workers, count));
	return crew;
}

static void
perform_tasks(const TaskKind *kind, Job *job, const Model *model, Board *board, char *tasks)
{
	Workbench bench = {job, model, &board->files, board->memory};
	MemoryContext context =
		AllocSetContextCreate(CurrentMemoryContext, "cuboid task", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(context);

	for (uint32 task; (task = pg_atomic_fetch_add_u32(&board->next_task, 1)) < board->task_count;)
	{
		kind->perform(&bench, tasks + task * kind->size);
		MemoryContextReset(context);
	}
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(context);
}

int
crew_finish(Crew *crew)
{
	perform_tasks(crew->kind, crew->job, crew->job->cube->model, crew->board, crew->tasks);
	if (crew->parallel == NULL)
		return 0;

	int workers = crew->parallel->nworkers_launched;

	WaitForParallelWorkersToFinish(crew->parallel);
	memcpy(crew->own_tasks, crew->tasks, crew->board->task_count * crew->kind->size);
	DestroyParallelContext(crew->parallel);
	ExitParallelMode();
	return workers;
}

const char *
crew_detail(int workers)
{
	return workers == 0 ? NULL
						: psprintf("with %d parallel worker%s", workers, workers > 1 ? "s" : "");
}

void
crew_work(const TaskKind *kind, shm_toc *toc)
{
	Board *board = shm_toc_lookup(toc, KEY_BOARD, false);
	const Model *model = model_create(definition_load(board->definition, &(Dependencies){0}),
									  shm_toc_lookup(toc, KEY_OPTIONS, false));

	/* If the definition has come to mean something else meanwhile, the leader does the work. */
	if (model->format == board->format)
		perform_tasks(kind, NULL, model, board, shm_toc_lookup(toc, KEY_TASKS, false));
}
