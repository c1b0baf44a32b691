/*
 * cuboid_plan.c
 *	  Choosing the cuboids of segments whose base cuboids are computed, and surveying their keys.
 */
#include "postgres.h"

#include <math.h>

#include "materialize/cuboid_keys.h"

#include "base/compat.h"
#include "job/parallel.h"
#include "materialize/cuboid_plan.h"
#include "materialize/demands.h"
#include "materialize/sample.h"
#include "selection/choose.h"

/* Planning from one sampled row takes about as long as rolling up this many bytes of cells. */
#define BYTES_PER_SAMPLED_ROW 512

/* Fewer cells are sorted sooner than they are surveyed. */
#define FEW_CELLS 4096

#define PLAN_STEP "statistics and cuboid plan"

typedef struct PlanTask
{
	SampleSource source;
	Shape shape; /* without its layout */
	int demand_count;
	Demand demands[MAX_OBSERVED_DEMANDS];

	/* The results. */
	ParkedSpool cuboids; /* as one record */
	ParkedSpool survey;
} PlanTask;

struct Planning
{
	Job *job;
	FileSet *files;
	int count;
	PlanTask *tasks;
	ParallelTasks *running;
};

/* Either may be NULL. */
static void
study_base(const TaskContext *worker, ParkedRun parked, Sampler *sampler, Surveyor *surveyor)
{
	Run *base = run_open(worker->files, parked, &worker->model->layout);
	CellBuffer *block = buffer_create(base->key_count, base->layout);

	while (run_read_cells(base, NULL, block))
	{
		if (sampler != NULL)
			sampler_add(sampler, base->block, &block->cells);
		if (surveyor != NULL)
			surveyor_add(surveyor, base->block, &block->cells);
	}
	run_close(base);
}

static ParkedSpool
choose(const TaskContext *worker, const PlanTask *task, const Sampler *sampler)
{
	CuboidPolicy policy = *worker->model->options.policy;
	const CuboidId *cuboids = &(CuboidId){0};
	int count = 1;

	policy.observed = task->demands;
	policy.observed_count = task->demand_count;
	if (worker->model->dimension_count > 0)
		cuboids = choose_cuboids(
			&policy, sampler != NULL ? estimator_create(sampler_result(sampler)) : NULL, &count);
	return park_record(worker->files, bytes_of(cuboids, count * sizeof(CuboidId)));
}

static void
plan_segment(const TaskContext *worker, void *argument)
{
	PlanTask *task = argument;
	const Model *model = worker->model;
	Shape shape = task->shape;
	Sampler *sampler = NULL;
	Surveyor *surveyor = NULL;

	shape.layout = &model->layout;
	if (model->dimension_count > 0 && !isinf(model->options.policy->budget))
		sampler = sampler_create(model, &task->source);
	if (model->options.algorithm == ALGORITHM_INMEM ||
		(model->options.algorithm == ALGORITHM_AUTO && shape.cell_count >= FEW_CELLS))
		surveyor = surveyor_create(&shape);
	if (sampler != NULL || surveyor != NULL)
		study_base(worker, task->source.base, sampler, surveyor);
	if (surveyor != NULL)
		task->survey = surveyor_park(surveyor, worker->files);
	task->cuboids = choose(worker, task, sampler);
}

static const TaskKind planning_kind = {sizeof(PlanTask), plan_segment, "cuboid_planning_worker"};

PGDLLEXPORT WorkerMain cuboid_planning_worker;

void
cuboid_planning_worker(dsm_segment *segment, shm_toc *toc)
{
	parallel_tasks_work(&planning_kind, toc);
}

static LatticeGraph *
graph_of(FileSet *files, const PlanTask *task)
{
	Bytes cuboids = parked_record(files, task->cuboids);

	spool_discard(files, task->cuboids);
	return lattice_graph((const CuboidId *) cuboids.data, cuboids.length / sizeof(CuboidId));
}

static void
prepare_task(PlanTask *task, const Job *job, const Segment *segment, ParkedRun base)
{
	*task = (PlanTask){.source = sample_source(job->store->model, segment, base),
					   .shape.cell_count = base.cell_count};
	task->shape.key_count = base_key_bits(segment, task->shape.key_bits);
	task->demand_count = demands_read(job->store, job->snapshot, task->demands);
}

Planning *
planning_start(Job *job, FileSet *files, List *segments, const ParkedRun *bases, int64 meanwhile)
{
	Planning *planning = palloc(sizeof(Planning));
	int count = list_length(segments);
	double sampled_rows = 0;

	job_step_begin(job, PHASE_DICTIONARIES, PLAN_STEP);
	*planning = (Planning){job, files, count, .tasks = palloc(count * sizeof(PlanTask))};
	for (int i = 0; i < count; i++)
	{
		prepare_task(&planning->tasks[i], job, list_nth(segments, i), bases[i]);
		sampled_rows += Min(planning->tasks[i].source.rows, ESTIMATE_SAMPLE_ROWS);
	}

	bool leader_is_busy = parallel_worker_count(job, (double) meanwhile * TYPICAL_CELL_BYTES) > 0;
	int workers = parallel_worker_count(job, sampled_rows * BYTES_PER_SAMPLED_ROW);

	planning->running = parallel_tasks_start(job, files, &planning_kind, planning->tasks, count,
											 Min(workers, leader_is_busy ? count : count - 1));
	job_step_end(job, 0, NULL);
	return planning;
}

SegmentPlan *
planning_finish(Planning *planning)
{
	const SlotLayout *layout = &planning->job->store->model->layout;
	SegmentPlan *plans = palloc(planning->count * sizeof(SegmentPlan));
	int64 cuboids = 0;

	job_step_begin(planning->job, PHASE_DICTIONARIES, PLAN_STEP);
	parallel_tasks_finish(planning->running);
	for (int i = 0; i < planning->count; i++)
	{
		const PlanTask *task = &planning->tasks[i];

		plans[i] =
			(SegmentPlan){graph_of(planning->files, task),
						  survey_open(planning->files, task->survey, layout, false), task->survey};
		cuboids += plans[i].graph->count;
	}
	job_step_end(planning->job, cuboids, NULL);
	return plans;
}
