/*
 * base_cuboid.c
 *	  The base cuboids of segments.
 *
 * The flat rows of all segments are sorted together, with the number of their segment as their
 * first key.  Each worker reads all of them, and recodes those of one range of keys, so a segment
 *comes back in pieces that only need to be put end to end.
 */
#include "postgres.h"

#include "base/compat.h"
#include "cubing/share.h"
#include "cubing/sorter.h"
#include "flat/recode.h"
#include "job/parallel.h"
#include "materialize/base_cuboid.h"
#include "materialize/checksum.h"
#include "materialize/readback.h"
#include "measure/extent.h"
#include "base/bitpack.h"
#include "materialize/cuboid_keys.h"

#define BASE_STEP "base cuboid"
#define SEGMENT_KEY 0

typedef struct SortTask
{
	ParkedSpool slices;
	ParkedSpool ranges;
	int64 key_order[MAX_DIMENSIONS];
	Shape shape; /* without its layout */
	int share;
	int shares;
	ParkedSpool pieces; /* the result: a record for each segment */
} SortTask;

/* What one task has of one segment. */
typedef struct BasePiece
{
	ParkedRun cells;
	int64 rows;
	uint64 checksum;
	SourceSet unmatched;
	int64 slot_extents[FLEXIBLE_ARRAY_MEMBER];
} BasePiece;

typedef struct BaseSort
{
	const TaskContext *worker;
	const SortTask *task;
	MemoryContext context;
	Sorter *sorter;
	int64 rows;
	BasePiece **pieces;
	Run *filling;
	BasePiece *filled_piece;
} BaseSort;

static int
end_of_segment(const Cells *cells, int first)
{
	const uint32 *numbers = cells->keys[SEGMENT_KEY];
	int end = first + 1;

	while (end < cells->count && numbers[end] == numbers[first])
		end++;
	return end;
}

static Cells
without_segment(const Cells *cells)
{
	Cells rest = *cells;

	rest.keys++;
	rest.key_count--;
	return rest;
}

static void
note_extents(BaseSort *sort, const Cells *rows, int slot)
{
	bool holds_digits = slot_holds_digits(rows->layout, slot);
	const uint64 *words = rows->words[slot];
	const uint64 *nulls = holds_digits ? rows->words[rows->layout->owners[slot]->nulls_slot] : NULL;

	if (!holds_digits && (words == NULL || rows->layout->kinds[slot] != SLOT_ADD))
		return;
	for (int row = 0; row < rows->count; row++)
	{
		int64 *extent = &sort->pieces[rows->keys[SEGMENT_KEY][row]]->slot_extents[slot];
		int64 own = !holds_digits ? integer_extent(words[row])
								  : digits_extent(words != NULL ? words[row] : 0,
												  nulls != NULL ? nulls[row] : 0);

		if (unlikely(own > *extent))
			*extent = own;
	}
}

static inline void
note_rows(BasePiece *piece, const Cells *rows, const uint64 *hashes, int first, int end)
{
	uint64 checksum = 0;
	SourceSet unmatched = 0;

	for (int row = first; row < end; row++)
	{
		checksum += hashes[row];
		unmatched |= rows->keys[UNMATCHED_KEY][row];
	}
	piece->rows += end - first;
	piece->checksum += checksum;
	piece->unmatched |= unmatched;
}

static void
take_flat_rows(void *receiver, const Cells *rows)
{
	BaseSort *sort = receiver;
	Cells flat = without_segment(rows);
	uint64 hashes[BATCH_CELLS];

	hash_flat_rows(&flat, sort->task->key_order, hashes);
	for (int first = 0, end; first < rows->count; first = end)
	{
		end = end_of_segment(rows, first);
		note_rows(sort->pieces[rows->keys[SEGMENT_KEY][first]], &flat, hashes, first, end);
	}
	for (int slot = 0; slot < rows->layout->count; slot++)
		note_extents(sort, rows, slot);
	sorter_add(sort->sorter, rows);
	sort->rows += rows->count;
	if (sort->worker->job != NULL)
		job_report_rows(sort->worker->job,
						Min(sort->rows * sort->task->shares, sort->task->shape.cell_count),
						sort->task->shape.cell_count);
}

static void
end_piece(BaseSort *sort)
{
	if (sort->filling != NULL)
		sort->filled_piece->cells = run_park(sort->filling);
}

static Run *
run_for(BaseSort *sort, BasePiece *piece, const Cells *like)
{
	if (piece != sort->filled_piece)
	{
		MemoryContext caller = MemoryContextSwitchTo(sort->context);

		end_piece(sort);
		sort->filling = run_create(sort->worker->files, like->key_count, like->layout);
		sort->filled_piece = piece;
		MemoryContextSwitchTo(caller);
	}
	return sort->filling;
}

static void
take_base_cells(void *receiver, const Cells *cells)
{
	BaseSort *sort = receiver;
	Cells base = without_segment(cells);

	for (int first = 0, end; first < cells->count; first = end)
	{
		end = end_of_segment(cells, first);
		run_add_some(run_for(sort, sort->pieces[cells->keys[SEGMENT_KEY][first]], &base), &base,
					 first, end - first);
	}
}

static void
send_share(BaseSort *sort, const Shape *shape, RecodeRequest *request)
{
	if (sort->task->shares > 1)
	{
		Share *share = share_create(shape);

		flat_recode(request, true, share_sample, share);
		request->deciding_keys = share_choose(share, sort->task->share, sort->task->shares);
		request->share = share;
	}
	flat_recode(request, false, take_flat_rows, sort);
}

static void
sort_share(const TaskContext *worker, void *argument)
{
	SortTask *task = argument;
	Bytes ranges = parked_record(worker->files, task->ranges);
	int count = (int) (ranges.length / sizeof(Range));
	size_t piece_size = sizeof(BasePiece) + worker->model->layout.count * sizeof(int64);
	BaseSort sort = {.worker = worker,
					 .task = task,
					 .context = CurrentMemoryContext,
					 .pieces = palloc(count * sizeof(BasePiece *))};
	Shape shape = task->shape;
	Spool *pieces = spool_create(worker->files);

	for (int i = 0; i < count; i++)
		sort.pieces[i] = palloc0(piece_size);
	shape.layout = &worker->model->layout;
	sort.sorter = sorter_create(&shape, worker->memory / 4 * 3, take_base_cells, &sort);
	send_share(&sort, &shape,
			   &(RecodeRequest){worker->model, worker->files, task->slices,
								(const Range *) ranges.data, count, .key_order = task->key_order});
	sorter_finish(sort.sorter);
	end_piece(&sort);
	for (int i = 0; i < count; i++)
		spool_write(pieces, bytes_of(sort.pieces[i], piece_size));
	task->pieces = spool_park(pieces);
}

static const TaskKind sorting = {sizeof(SortTask), sort_share, "cuboid_base_worker"};

PGDLLEXPORT WorkerMain cuboid_base_worker;

void
cuboid_base_worker(dsm_segment *segment, shm_toc *toc)
{
	parallel_tasks_work(&sorting, toc);
}

static SortTask *
divide_sort(const Model *model, const FlatTable *flat, const Range *ranges, List *segments,
			int shares)
{
	const Segment *first = linitial(segments);
	SortTask *tasks = palloc(shares * sizeof(SortTask));
	Spool *slices = spool_create(flat->files);

	foreach_ptr(Slice, slice, flat->slices)
		spool_write(slices, bytes_of(slice, slice_size(model)));

	SortTask task = {
		.slices = spool_park(slices),
		.ranges = park_record(flat->files, bytes_of(ranges, list_length(segments) * sizeof(Range))),
		.shape.cell_count = flat->rows,
		.shares = shares};
	uint8 *bits = task.shape.key_bits;

	memcpy(task.key_order, first->key_order, model->dimension_count * sizeof(int64));
	task.shape.key_count = 1 + base_key_bits(first, bits + 1);
	bits[SEGMENT_KEY] = bit_width(list_length(segments) - 1);
	bits[1 + UNMATCHED_KEY] = model->source_count;
	for (task.share = 0; task.share < shares; task.share++)
		tasks[task.share] = task;
	return tasks;
}

static void
take_pieces(FileSet *files, const SortTask *task, List *segments, ParkedRun *bases)
{
	Spool *pieces = spool_open(files, task->pieces);
	Bytes record;

	for (int i = 0; spool_read(pieces, &record); i++)
	{
		const BasePiece *piece = (const BasePiece *) record.data;
		Segment *segment = list_nth(segments, i);

		if (piece->rows == 0)
			continue;
		bases[i] = run_concatenate(files, bases[i], piece->cells);
		segment->rows += piece->rows;
		segment->rows_checksum += piece->checksum;
		segment->unmatched |= piece->unmatched;
		for (int slot = 0; slot < segment->slot_count; slot++)
			segment->slot_extents[slot] =
				Max(segment->slot_extents[slot], piece->slot_extents[slot]);
	}
	spool_close(pieces);
}

ParkedRun *
bases_from_flat_table(Job *job, FlatTable *flat, const Range *ranges, List *segments)
{
	const Model *model = job->store->model;
	ParkedRun *bases = palloc0(list_length(segments) * sizeof(ParkedRun));
	int64 cells = 0;

	if (flat->rows == 0)
		return bases;
	job_step_begin(job, PHASE_CUBOIDS, BASE_STEP);

	int shares = parallel_worker_count(job, (double) flat->rows * TYPICAL_CELL_BYTES) + 1;
	SortTask *tasks = divide_sort(model, flat, ranges, segments, shares);
	int workers = parallel_tasks_finish(
		parallel_tasks_start(job, flat->files, &sorting, tasks, shares, shares - 1));

	flat_table_discard(flat);
	for (int i = 0; i < shares; i++)
		take_pieces(flat->files, &tasks[i], segments, bases);
	for (int i = 0; i < list_length(segments); i++)
		cells += bases[i].cell_count;
	job_step_end(job, cells, parallel_step_detail(workers));
	return bases;
}

/* Sends a part's base cuboid, with its keys in the order of the merged segment. */
static void
read_part(Job *job, const Segment *part, const Segment *merged, Sorter *sorter)
{
	const StoredCuboid *base = &part->cuboids[0];
	int keys[MAX_DIMENSIONS + 1];
	int count = inherited_keys(part, base->id, base->id, merged->key_order, keys);

	stored_cuboid_send(job->store, base, job->snapshot, keys, count, sorter_add, sorter);
}

ParkedRun
base_from_parts(Job *job, FileSet *files, List *parts, const Segment *merged)
{
	Shape shape = {.layout = &job->store->model->layout};
	int64 rows = 0;

	job_step_begin(job, PHASE_CUBOIDS, BASE_STEP);
	shape.key_count = base_key_bits(merged, shape.key_bits);
	foreach_ptr(Segment, part, parts)
		shape.cell_count += part->rows > 0 ? part->cuboids[0].cells : 0;

	Run *base = run_create(files, shape.key_count, shape.layout);
	Sorter *sorter = sorter_create(&shape, parallel_memory_share(0), run_add, base);

	foreach_ptr(Segment, part, parts)
	{
		if (part->rows > 0)
			read_part(job, part, merged, sorter);
		job_report_rows(job, rows += part->rows, merged->rows);
	}
	sorter_finish(sorter);
	job_step_end(job, base->cell_count, NULL);
	return run_park(base);
}
