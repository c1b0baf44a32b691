/*
 * plan.c
 *	  Choosing the cuboids of segments whose base cuboids are computed.
 */
#include "postgres.h"

#include <math.h>

#include "base/compat.h"
#include "build/crew.h"
#include "build/demands.h"
#include "build/plan.h"
#include "build/sample.h"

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
choose(const Workbench *bench, PlanTask *task, int *count)
{
	CuboidPolicy policy = *bench->model->options.policy;

	policy.observed = task->demands;
	policy.observed_count = task->demand_count;
	*count = 1;
	if (bench->model->dimension_count == 0)
		return palloc0(sizeof(CuboidId));
	if (isinf(policy.budget))
		return choose_cuboids(&policy, NULL, count);
	return choose_cuboids(
		&policy, estimator_create(sample_draw(bench->model, bench->files, &task->source)), count);
}

static void
plan_segment(const Workbench *bench, void *argument)
{
	PlanTask *task = argument;
	int count;
	const CuboidId *cuboids = choose(bench, task, &count);

	task->cuboids = park_record(bench->files, bytes_of(cuboids, count * sizeof(CuboidId)));
}

static const TaskKind planning = {sizeof(PlanTask), plan_segment, "cuboid_planning_worker"};

PGDLLEXPORT WorkerMain cuboid_planning_worker;

void
cuboid_planning_worker(dsm_segment *segment, shm_toc *toc)
{
	crew_work(&planning, toc);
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
		tasks[count].source = sample_source(job->cube->model, segment, bases[i]);
		tasks[count].demand_count = demands_read(job->cube, job->snapshot, tasks[count].demands);
		count++;
		sampled_rows += Min(segment->rows, ESTIMATE_SAMPLE_ROWS);
	}
	crew_finish(crew_start(job, files, &planning, tasks, count,
						   Min(crew_size(job, sampled_rows * BYTES_PER_SAMPLED_ROW), count - 1)));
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
