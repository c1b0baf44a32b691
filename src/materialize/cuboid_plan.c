/*
 * cuboid_plan.c
 *	  Choosing the cuboids of segments whose base cuboids are computed.
 */
#include "postgres.h"

#include <math.h>

#include "base/compat.h"
#include "job/parallel.h"
#include "materialize/cuboid_plan.h"
#include "materialize/demands.h"
#include "materialize/sample.h"
#include "selection/choose.h"

/* Planning from one sampled row takes about as long as rolling up this many bytes of cells. */
#define BYTES_PER_SAMPLED_ROW 512

typedef struct PlanTask
{
	SampleSource source;
	int demand_count;
	Demand demands[MAX_OBSERVED_DEMANDS];
	ParkedSpool cuboids; /* the result, as one record */
} PlanTask;

static CuboidId *
choose(const TaskContext *worker, PlanTask *task, int *count)
{
	CuboidPolicy policy = *worker->model->options.policy;

	policy.observed = task->demands;
	policy.observed_count = task->demand_count;
	*count = 1;
	if (worker->model->dimension_count == 0)
		return palloc0(sizeof(CuboidId));
	if (isinf(policy.budget))
		return choose_cuboids(&policy, NULL, count);
	return choose_cuboids(
		&policy, estimator_create(sample_draw(worker->model, worker->files, &task->source)), count);
}

static void
plan_segment(const TaskContext *worker, void *argument)
{
	PlanTask *task = argument;
	int count;
	const CuboidId *cuboids = choose(worker, task, &count);

	task->cuboids = park_record(worker->files, bytes_of(cuboids, count * sizeof(CuboidId)));
}

static const TaskKind planning = {sizeof(PlanTask), plan_segment, "cuboid_planning_worker"};

PGDLLEXPORT WorkerMain cuboid_planning_worker;

void
cuboid_planning_worker(dsm_segment *segment, shm_toc *toc)
{
	parallel_tasks_work(&planning, toc);
}

static LatticeGraph *
graph_of(FileSet *files, const PlanTask *task)
{
	Bytes cuboids = parked_record(files, task->cuboids);

	spool_discard(files, task->cuboids);
	return lattice_graph((const CuboidId *) cuboids.data, cuboids.length / sizeof(CuboidId));
}

LatticeGraph **
plan_cuboids(Job *job, FileSet *files, List *segments, const ParkedRun *bases)
{
	LatticeGraph **graphs = palloc0(list_length(segments) * sizeof(LatticeGraph *));
	PlanTask *tasks = palloc(list_length(segments) * sizeof(PlanTask));
	int count = 0;
	double sampled_rows = 0;
	int64 cuboids = 0;

	job_step_begin(job, PHASE_DICTIONARIES, "statistics and cuboid plan");
	for (int i = 0; i < list_length(segments); i++)
	{
		const Segment *segment = list_nth(segments, i);

		if (segment->rows == 0)
			continue;
		tasks[count].source = sample_source(job->store->model, segment, bases[i]);
		tasks[count].demand_count = demands_read(job->store, job->snapshot, tasks[count].demands);
		count++;
		sampled_rows += Min(segment->rows, ESTIMATE_SAMPLE_ROWS);
	}
	parallel_tasks_finish(parallel_tasks_start(
		job, files, &planning, tasks, count,
		Min(parallel_worker_count(job, sampled_rows * BYTES_PER_SAMPLED_ROW), count - 1)));
	for (int i = 0; i < list_length(segments); i++)
	{
		if (((Segment *) list_nth(segments, i))->rows == 0)
			continue;
		graphs[i] = graph_of(files, tasks++);
		cuboids += graphs[i]->count;
	}
	job_step_end(job, cuboids, NULL);
	return graphs;
}
