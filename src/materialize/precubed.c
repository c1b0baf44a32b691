/*
 * precubed.c
 *	  The algorithm "inmem": cubing a base cuboid slice by slice, in memory.
 *
 * It saves reading each parent back from its file, and costs a sort of every cuboid unless there is
 * only one slice.  So that is when "auto" takes it.
 */
#include "postgres.h"

#include "utils/memutils.h"

#include "base/compat.h"
#include "cubing/in_memory.h"
#include "job/parallel.h"
#include "materialize/precubed.h"
#include "materialize/readback.h"

/* A longer slice would not be sorted within the cache. */
#define SLICE_CELLS 65536

/* A slice is a block at least, and every cuboid has buffers for it however few its cells. */
#define BUFFER_BYTES 16384

/* The option "algorithm" is obeyed for this much, whatever memory is allowed. */
#define ASSURED_MEMORY ((size_t) 64 * 1024 * 1024)

/* The blocks of a base cuboid that start in a range of its cells. */
typedef struct PrecubeTask
{
	int segment;
	ParkedRun base;
	int64 first_cell;
	int64 end_cell;
	ParkedSpool cuboids; /* their ids, and their KeySets, each as one record */
	ParkedSpool keys;
	ParkedSpool precubed; /* the result, as one record */
} PrecubeTask;

typedef struct Precuber
{
	FileSet *files;
	const LatticeGraph *graph;
	const KeySet *keys;
	Precubed *precubed;
} Precuber;

static void
extend_precubed(FileSet *files, Precubed *precubed, Precubed more)
{
	if (more.slices > 0)
		*precubed = (Precubed){run_concatenate(files, precubed->run, more.run), more.sorted_keys,
							   precubed->slices + more.slices};
}

static void
cube_and_empty(const Precuber *precuber, CellBuffer *slice)
{
	MemoryContext context =
		AllocSetContextCreate(CurrentMemoryContext, "cuboid slice", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(context);
	const Cells *cuboids = cube_slice(&slice->cells, precuber->graph, precuber->keys);

	for (int i = 1; i < precuber->graph->count; i++)
	{
		Run *run = run_create(precuber->files, cuboids[i].key_count, cuboids[i].layout);

		run_add(run, &cuboids[i]);
		extend_precubed(
			precuber->files, &precuber->precubed[i],
			(Precubed){run_park(run), common_prefix(precuber->keys[0], precuber->keys[i]), 1});
	}
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(context);
	buffer_remove_first(slice, slice->cells.count);
}

/* At worst every cuboid is as large as the slice, and has room to grow. */
static bool
is_full_slice(double cells, double bytes, int cuboids, size_t memory)
{
	return cells >= SLICE_CELLS || 2 * bytes * cuboids >= (double) memory;
}

static void
precube_share(const TaskContext *worker, void *argument)
{
	PrecubeTask *task = argument;
	Bytes ids = parked_record(worker->files, task->cuboids);
	int count = (int) (ids.length / sizeof(CuboidId));
	Precuber precuber = {worker->files, lattice_graph((const CuboidId *) ids.data, count),
						 (const KeySet *) parked_record(worker->files, task->keys).data,
						 palloc0(count * sizeof(Precubed))};
	Run *base = run_open(worker->files, task->base, &worker->model->layout);
	CellBuffer *block = buffer_create(base->key_count, base->layout);
	CellBuffer *slice = buffer_create(base->key_count, base->layout);

	for (int64 cell = 0; cell < task->end_cell && run_read_cells(base, NULL, block);
		 cell += block->cells.count)
	{
		if (cell >= task->first_cell)
			buffer_append(slice, &block->cells, 0, block->cells.count);

		size_t bytes = slice->cells.count * cells_width(&slice->cells) + slice->states.used;

		if (is_full_slice(slice->cells.count, (double) bytes, count, worker->memory))
			cube_and_empty(&precuber, slice);
	}
	if (slice->cells.count > 0)
		cube_and_empty(&precuber, slice);
	run_close(base);
	task->precubed =
		park_record(worker->files, bytes_of(precuber.precubed, count * sizeof(Precubed)));
}

static const TaskKind precubing = {sizeof(PrecubeTask), precube_share, "cuboid_precube_worker"};

PGDLLEXPORT WorkerMain cuboid_precube_worker;

void
cuboid_precube_worker(dsm_segment *segment, shm_toc *toc)
{
	parallel_tasks_work(&precubing, toc);
}

static bool
is_cubed_in_memory(const Model *model, const LatticeGraph *graph, ParkedRun base)
{
	if (graph == NULL || model->options.algorithm == ALGORITHM_LAYER)
		return false;

	size_t memory = parallel_memory_share(0);
	size_t width = base.key_count * sizeof(uint32) + model->layout.count * sizeof(uint64);
	size_t least_bytes = BUFFER_BYTES + Min(base.cell_count, BATCH_CELLS) * width;
	double cells = (double) base.cell_count;

	if (least_bytes * graph->count > Max(memory, ASSURED_MEMORY))
		return false;
	return model->options.algorithm == ALGORITHM_INMEM ||
		   !is_full_slice(cells, cells * (double) width, graph->count, memory);
}

static PrecubeTask
task_for(FileSet *files, const Segment *segment, const LatticeGraph *graph, ParkedRun base)
{
	CuboidId *ids = palloc(graph->count * sizeof(CuboidId));
	KeySet *keys = palloc(graph->count * sizeof(KeySet));

	for (int i = 0; i < graph->count; i++)
	{
		ids[i] = graph->nodes[i].cuboid;
		keys[i] = inherited_key_set(segment, ids[0], ids[i]);
	}
	return (PrecubeTask){.base = base,
						 .cuboids = park_record(files, bytes_of(ids, graph->count * sizeof(*ids))),
						 .keys = park_record(files, bytes_of(keys, graph->count * sizeof(*keys)))};
}

/* Returns how many tasks it added. */
static int
divide_task(PrecubeTask whole, int workers, PrecubeTask *tasks)
{
	int64 cells = whole.base.cell_count;
	int shares = (int) Min(workers + 1, cells / SLICE_CELLS + 1);

	for (int i = 0; i < shares; i++)
	{
		tasks[i] = whole;
		tasks[i].first_cell = cells * i / shares;
		tasks[i].end_cell = cells * (i + 1) / shares;
	}
	return shares;
}

static char *
explain_choice(const Model *model, int in_memory, int in_layers)
{
	if (model->options.algorithm == ALGORITHM_INMEM && in_layers > 0)
		return "layer where memory does not hold a slice of each cuboid";
	if (model->options.algorithm != ALGORITHM_AUTO)
		return psprintf("%s, as the options ask", in_memory > 0 ? "inmem" : "layer");
	if (in_memory > 0 && in_layers > 0)
		return psprintf("inmem for the %d of %d segments that fit in one slice, otherwise layer",
						in_memory, in_memory + in_layers);
	return in_memory > 0 ? "inmem, since each segment fits in one slice"
						 : "layer, since no segment fits in one slice";
}

static void
take_precubed(FileSet *files, const PrecubeTask *task, Precubed *precubed)
{
	Bytes record = parked_record(files, task->precubed);

	for (size_t i = 0; i < record.length / sizeof(Precubed); i++)
		extend_precubed(files, &precubed[i], ((const Precubed *) record.data)[i]);
}

Precubed **
precube_in_memory(Job *job, FileSet *files, List *segments, LatticeGraph *const *graphs,
				  const ParkedRun *bases)
{
	const Model *model = job->store->model;
	Precubed **precubed = palloc0(list_length(segments) * sizeof(Precubed *));
	int in_memory = 0;
	int in_layers = 0;
	int64 cells = 0;
	double work = 0;

	for (int i = 0; i < list_length(segments); i++)
	{
		if (!is_cubed_in_memory(model, graphs[i], bases[i]))
		{
			in_layers += graphs[i] != NULL;
			continue;
		}
		precubed[i] = palloc0(graphs[i]->count * sizeof(Precubed));
		in_memory++;
		cells += bases[i].cell_count;
		work += (double) bases[i].cell_count * graphs[i]->count;
	}
	if (in_memory + in_layers == 0)
		return precubed;
	job_step_begin(job, PHASE_CUBOIDS, "algorithm");

	int workers = parallel_worker_count(job, work * TYPICAL_CELL_BYTES);
	PrecubeTask *tasks = palloc(in_memory * (workers + 1) * sizeof(PrecubeTask));
	int count = 0;

	for (int i = 0; i < list_length(segments); i++)
	{
		if (precubed[i] == NULL)
			continue;

		PrecubeTask whole = task_for(files, list_nth(segments, i), graphs[i], bases[i]);

		whole.segment = i;
		count += divide_task(whole, workers, tasks + count);
	}
	parallel_tasks_finish(
		parallel_tasks_start(job, files, &precubing, tasks, count, Min(workers, count - 1)));
	for (int i = 0; i < count; i++)
		take_precubed(files, &tasks[i], precubed[tasks[i].segment]);
	job_step_end(job, cells, explain_choice(model, in_memory, in_layers));
	return precubed;
}

Precubed **
precube_from_stored(Job *job, FileSet *files, const Segment *former, const LatticeGraph *graph)
{
	Precubed **precubed = palloc(sizeof(Precubed *));
	const StoredCuboid *stored = former->cuboids;
	int64 cells = 0;

	job_step_begin(job, PHASE_CUBOIDS, "kept cuboids");
	precubed[0] = palloc0(graph->count * sizeof(Precubed));
	for (int i = 1; i < graph->count; i++)
	{
		/* Both are by descending id. */
		while (stored->id > graph->nodes[i].cuboid &&
			   stored < former->cuboids + former->cuboid_count - 1)
			stored++;
		if (stored->id != graph->nodes[i].cuboid)
			continue;

		ParkedRun run = stored_cuboid_park(job->store, stored, job->snapshot, files);

		precubed[0][i] = (Precubed){.run = run, .sorted_keys = run.key_count, .slices = 1};
		cells += run.cell_count;
	}
	job_step_end(job, cells, NULL);
	return precubed;
}
