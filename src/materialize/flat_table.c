/*
 * flat_table.c
 *	  The first two phases of a build: the flat rows of some ranges, and the codes of their values.
 *
 * Workers scan equal shares of the fact table's blocks.  The leader extends the dictionaries.
 */
#include "postgres.h"

#include "base/compat.h"
#include "job/parallel.h"
#include "materialize/flat_table.h"
#include "flat/keep.h"
#include "flat/scan.h"

typedef struct ScanTask
{
	ParkedSpool ranges;
	BlockNumber first_block;
	BlockNumber end_block;
	int shares;
	double expected_rows; /* in all shares */
	ScanResult result;
} ScanTask;

typedef struct ScanProgress
{
	Job *job;
	const ScanTask *task;
} ScanProgress;

/* The leader takes its own share to stand for the others. */
static void
report_rows(void *argument, int64 rows)
{
	const ScanProgress *progress = argument;

	if (progress->job != NULL)
		job_report_rows(progress->job, rows * progress->task->shares,
						(int64) Min(progress->task->expected_rows, 1e18));
}

static void
scan_share(const TaskContext *worker, void *argument)
{
	ScanTask *task = argument;
	Bytes ranges = parked_record(worker->files, task->ranges);

	task->result = flat_scan(&(ScanRequest){.model = worker->model,
											.ranges = (const Range *) ranges.data,
											.range_count = (int) (ranges.length / sizeof(Range)),
											.first_block = task->first_block,
											.end_block = task->end_block,
											.expected_rows = task->expected_rows / task->shares,
											.files = worker->files,
											.memory = worker->memory,
											.progress = report_rows,
											.argument = &(ScanProgress){worker->job, task}});
}

static const TaskKind scanning = {sizeof(ScanTask), scan_share, "cuboid_scan_worker"};

PGDLLEXPORT WorkerMain cuboid_scan_worker;

void
cuboid_scan_worker(dsm_segment *segment, shm_toc *toc)
{
	parallel_tasks_work(&scanning, toc);
}

static ScanTask *
divide_scan(Job *job, FlatTable *flat, const Range *ranges, int count)
{
	double rows = flat_expected_rows(job->store->model, ranges, count);
	int workers = parallel_worker_count(job, rows * TYPICAL_FACT_BYTES);
	uint64 blocks = workers > 0 ? flat_shareable_blocks(job->store->model) : 0;
	int shares = flat->scan_count = (int) Max(1, Min((uint64) workers + 1, blocks));
	ScanTask *tasks = palloc(shares * sizeof(ScanTask));
	ParkedSpool parked = park_record(flat->files, bytes_of(ranges, count * sizeof(Range)));

	for (int i = 0; i < shares; i++)
		tasks[i] =
			(ScanTask){.ranges = parked,
					   .first_block = blocks * i / shares,
					   .end_block = i + 1 < shares ? blocks * (i + 1) / shares : InvalidBlockNumber,
					   .shares = shares,
					   .expected_rows = rows};
	return tasks;
}

static void
take_slices(FlatTable *flat, ParkedSpool parked)
{
	Spool *slices = spool_open(flat->files, parked);

	for (Bytes slice; spool_read(slices, &slice);)
		flat->slices =
			lappend(flat->slices, memcpy(palloc(slice.length), slice.data, slice.length));
	spool_close(slices);
}

static void
take_densities(FlatTable *flat, const Axis *axis, const Range *ranges, int count,
			   const ScanTask *tasks)
{
	if (axis == NULL)
	{
		flat->densities = palloc(sizeof(Density));
		if (flat->rows > 0)
			flat->densities[flat->density_count++] = (Density){ranges[0], flat->rows};
		return;
	}

	DensityMap *map = density_map_create(ranges, count, axis_is_time(axis));

	for (int i = 0; i < flat->scan_count; i++)
		density_map_absorb(map, flat->files, tasks[i].result.densities);
	flat->densities = density_map_list(map, &flat->density_count);
}

static void
scan_sources(Job *job, FlatTable *flat, const Range *ranges, int count)
{
	const CubeOptions *options = &job->store->model->options;

	job_step_begin(job, PHASE_FLAT_TABLE, "flat table");

	ScanTask *tasks = divide_scan(job, flat, ranges, count);
	int workers = parallel_tasks_finish(parallel_tasks_start(
		job, flat->files, &scanning, tasks, flat->scan_count, flat->scan_count - 1));

	flat->orphans = palloc(flat->scan_count * sizeof(ParkedSpool));
	for (int i = 0; i < flat->scan_count; i++)
	{
		flat->rows += tasks[i].result.rows;
		flat->orphans[i] = tasks[i].result.orphans;
		take_slices(flat, tasks[i].result.slices);
	}
	take_densities(flat, options->axis, ranges, count, tasks);
	if (options->keep_flat_table)
		flat_table_keep(job->store->cube, job->snapshot, ranges, count);
	job_step_end(job, flat->rows, parallel_step_detail(workers));
}

/* Returns how many values were new. */
static int64
extend_dictionary(Job *job, FlatTable *flat, const Segment *latest, int attribute)
{
	Dictionary dictionary = segment_dictionary(job->store, latest, attribute, job->snapshot);
	List *runs = NIL;

	dictionary.id.generation = flat->generation;
	foreach_ptr(Slice, slice, flat->slices)
		if (slice->codings[attribute].key != 0)
			runs = lappend(runs, &slice->codings[attribute].values);
	flat->code_limits[attribute] = dictionary_extend(&dictionary, flat->files, runs, job->id);
	return flat->code_limits[attribute] - dictionary.code_limit;
}

void
flat_table_encode(Job *job, FlatTable *flat, const Segment *latest)
{
	int count = job->store->model->attribute_count;
	int64 added = 0;

	job_step_begin(job, PHASE_DICTIONARIES, "dictionaries");
	flat->generation = latest != NULL ? latest->generation : job->id;
	flat->code_limits = palloc(count * sizeof(int64));
	for (int attribute = 0; attribute < count; attribute++)
		added += extend_dictionary(job, flat, latest, attribute);
	flat->version = latest != NULL && added == 0 ? latest->version : job->id;
	job_step_end(job, added, NULL);
}

FlatTable *
flat_table_read(Job *job, const Range *ranges, int count)
{
	FlatTable *flat = palloc0(sizeof(FlatTable));

	flat->files = file_set_create();
	scan_sources(job, flat, ranges, count);
	return flat;
}

const Density *
flat_table_densities(const FlatTable *flat, int *count)
{
	*count = flat->density_count;
	return flat->densities;
}

void
flat_table_discard(FlatTable *flat)
{
	foreach_ptr(Slice, slice, flat->slices)
	{
		run_discard(flat->files, slice->rows);
		run_discard(flat->files, slice->sample);
	}
	flat->slices = NIL;
}
