/*
 * segments.c
 *	  Computing and storing the cells of segments, from the sources or from other segments.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/memutils.h"

#include "base/compat.h"
#include "build/crew.h"
#include "build/layers.h"
#include "build/segments.h"
#include "build/readback.h"
#include "cubing/sorter.h"
#include "freshness/waiting.h"
#include "storage/bitpack.h"

#define BASE_STEP "base cuboid"

/* Sorts the flat rows of all segments at once.  Their first key is the number of their segment. */
typedef struct BaseSort
{
	Job *job;
	MemoryContext context;
	List *segments;
	Sorter *sorter;
	int64 rows_done;
	int64 rows_total;
	FileSet *files;
	ParkedRun *bases; /* by segment */
	Run *filling;
	uint32 number;
} BaseSort;

static void
report_rows(void *job, int64 done, int64 total)
{
	job_report_rows(job, done, total);
}

FlatTable *
flat_table_read(Job *job, const Range *ranges, int count, const Segment *latest)
{
	job_step_begin(job, PHASE_FLAT_TABLE, "flat table");

	FlatTable *flat = flat_table_scan(job->cube, job->snapshot, ranges, count, report_rows, job);

	if (job->cube->model->options.keep_flat_table)
		flat_table_keep(job->cube, job->snapshot, ranges, count);
	job_step_end(job, flat->rows, NULL);

	job_step_begin(job, PHASE_DICTIONARIES, "dictionaries");
	job_step_end(job, flat_table_encode(flat, latest, job->id), NULL);
	return flat;
}

const Density *
flat_table_densities(const FlatTable *flat, int *count)
{
	*count = flat->density_count;
	return flat->densities;
}

static int64 *
copy_numbers(const int64 *numbers, int count)
{
	return memcpy(palloc(count * sizeof(int64)), numbers, count * sizeof(int64));
}

/* One that has no rows yet. */
static Segment *
segment_create(const Job *job, Range range, const int64 *code_limits, const int64 *key_order)
{
	const Model *model = job->cube->model;
	Segment *segment = palloc(sizeof(Segment));

	*segment = (Segment){.id = segment_new_id(),
						 .job = job->id,
						 .range = range,
						 .format = model->format,
						 .source_count = model->source_count,
						 .attribute_count = model->attribute_count,
						 .code_limits = copy_numbers(code_limits, model->attribute_count),
						 .dimension_count = model->dimension_count,
						 .key_order = copy_numbers(key_order, model->dimension_count),
						 .slot_count = model->layout.count,
						 .slot_extents = palloc0(model->layout.count * sizeof(int64))};
	return segment;
}

/* The dimensions that the options name, and then the others from the fewest values to the most. */
static int64 *
choose_key_order(const Model *model, const int64 *code_limits)
{
	int64 *order = palloc(model->dimension_count * sizeof(int64));
	int count = 0;

	foreach_int(dimension, model->options.order)
		order[count++] = dimension;
	for (int dimension = 0, named = count; dimension < model->dimension_count; dimension++)
	{
		if (list_member_int(model->options.order, dimension))
			continue;

		int place = count++;

		for (; place > named && code_limits[order[place - 1]] > code_limits[dimension]; place--)
			order[place] = order[place - 1];
		order[place] = dimension;
	}
	return order;
}

static void
require_summable(const Job *job, const Segment *segment)
{
	if (segment->rows > MAX_SUMMED_ROWS)
		ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
				errmsg("a segment of cube \"%s\" would have more than %lld rows", job->cube->name,
					   (long long) MAX_SUMMED_ROWS),
				errhint("Give the cube shorter segments, with \"partition_by\" and \"segment\"."));
}

static int
end_of_segment(const Cells *cells, int first)
{
	const uint32 *numbers = cells->keys[0];
	int end = first + 1;

	while (end < cells->count && numbers[end] == numbers[first])
		end++;
	return end;
}

static void
note_rows(Segment *segment, const Cells *rows, int first, int end)
{
	segment->rows += end - first;
	for (int row = first; row < end; row++)
		segment->unmatched |= rows->keys[1 + UNMATCHED_KEY][row];
	for (int slot = 0; slot < rows->layout->count; slot++)
	{
		const int64 *words = (const int64 *) rows->words[slot];
		int64 extent = segment->slot_extents[slot];

		if (words == NULL || rows->layout->kinds[slot] != SLOT_ADD)
			continue;
		for (int row = first; row < end; row++)
			extent = Max(extent, Max(words[row], -words[row]));
		segment->slot_extents[slot] = extent;
	}
}

static void
take_flat_rows(void *receiver, const Cells *rows)
{
	BaseSort *sort = receiver;

	for (int first = 0, end; first < rows->count; first = end)
	{
		Segment *segment = list_nth(sort->segments, (int) rows->keys[0][first]);

		end = end_of_segment(rows, first);
		note_rows(segment, rows, first, end);
		require_summable(sort->job, segment);
	}
	sorter_add(sort->sorter, rows);
	sort->rows_done += rows->count;
	job_report_rows(sort->job, sort->rows_done, sort->rows_total);
}

static void
park_base(BaseSort *sort)
{
	if (sort->filling != NULL)
		sort->bases[sort->number] = run_park(sort->filling);
}

static Run *
base_of(BaseSort *sort, uint32 number, const Cells *shape)
{
	if (sort->filling == NULL || number != sort->number)
	{
		MemoryContext caller = MemoryContextSwitchTo(sort->context);

		park_base(sort);
		sort->filling = run_create(sort->files, shape->key_count, shape->layout);
		sort->number = number;
		MemoryContextSwitchTo(caller);
	}
	return sort->filling;
}

static void
take_base_cells(void *receiver, const Cells *cells)
{
	Cells base = *cells;

	base.keys++;
	base.key_count--;
	for (int first = 0, end; first < cells->count; first = end)
	{
		end = end_of_segment(cells, first);
		run_add_some(base_of(receiver, cells->keys[0][first], &base), &base, first, end - first);
	}
}

/* Returns the base cuboids, and frees the flat table. */
static ParkedRun *
sort_flat_rows(Job *job, FileSet *files, FlatTable *flat, const Range *ranges, List *segments,
			   const int64 *key_order)
{
	const Model *model = job->cube->model;
	int count = list_length(segments);
	size_t memory = (size_t) maintenance_work_mem * 1024;
	BaseSort sort = {.job = job,
					 .context = CurrentMemoryContext,
					 .segments = segments,
					 .rows_total = flat->rows,
					 .files = files,
					 .bases = palloc0(count * sizeof(ParkedRun))};
	int64 cells = 0;

	job_step_begin(job, PHASE_CUBOIDS, BASE_STEP);
	memory -= Min(memory / 2, MemoryContextMemAllocated(flat->context, true));
	Shape shape = {.layout = &model->layout,
				   .key_count = model->dimension_count + 2,
				   .cell_count = flat->rows};
	cuboid_key_bits(linitial(segments), base_cuboid(model->dimension_count), shape.key_bits + 1);
	shape.key_bits[0] = bit_width(count - 1);
	shape.key_bits[1] = model->source_count;
	sort.sorter = sorter_create(&shape, memory, take_base_cells, &sort);
	flat_table_send(flat, ranges, count, key_order, take_flat_rows, &sort);
	sorter_finish(sort.sorter);
	park_base(&sort);
	orphans_store(flat->orphans, ranges, segments);
	MemoryContextDelete(flat->context);
	for (int i = 0; i < count; i++)
		cells += sort.bases[i].cell_count;
	job_step_end(job, cells, NULL);
	return sort.bases;
}

List *
segments_build(Job *job, FlatTable *flat, const Range *ranges, int count, const Segment *pattern)
{
	const int64 *key_order = pattern != NULL
								 ? pattern->key_order
								 : choose_key_order(job->cube->model, flat->code_limits);
	List *segments = NIL;

	for (int i = 0; i < count; i++)
	{
		Segment *segment = segment_create(job, ranges[i], flat->code_limits, key_order);

		segment->generation = flat->generation;
		segment->version = flat->version;
		segments = lappend(segments, segment);
	}

	FileSet *files = file_set_create();

	layers_build(job, files, segments,
				 sort_flat_rows(job, files, flat, ranges, segments, key_order));
	return segments;
}

/* Sends a part's base cuboid, with its keys in the order of the merged segment. */
static void
read_base_cuboid(Job *job, const Segment *part, const Segment *merged, Sorter *sorter)
{
	const StoredCuboid *base = &part->cuboids[0];
	int keys[MAX_DIMENSIONS + 1];
	int count = inherited_keys(part, base->id, base->id, merged->key_order, keys);

	stored_cuboid_send(job->cube, base, job->snapshot, keys, count, sorter_add, sorter);
}

static ParkedRun
merge_base_cuboids(Job *job, FileSet *files, List *parts, const Segment *merged)
{
	Shape shape = {.layout = &job->cube->model->layout};

	shape.key_count = cuboid_key_bits(merged, base_cuboid(merged->dimension_count), shape.key_bits);
	foreach_ptr(Segment, part, parts)
		shape.cell_count += part->rows > 0 ? part->cuboids[0].cells : 0;

	Run *base = run_create(files, shape.key_count, shape.layout);
	Sorter *sorter = sorter_create(&shape, crew_memory(0), run_add, base);
	int64 rows = 0;

	job_step_begin(job, PHASE_CUBOIDS, BASE_STEP);
	foreach_ptr(Segment, part, parts)
	{
		if (part->rows > 0)
			read_base_cuboid(job, part, merged, sorter);
		job_report_rows(job, rows += part->rows, merged->rows);
	}
	sorter_finish(sorter);
	job_step_end(job, base->cell_count, NULL);
	return run_park(base);
}

Segment *
segments_merge(Job *job, List *segments)
{
	const Segment *latest = segments_latest(job->cube, segments);
	const Segment *like = latest != NULL ? latest : linitial(segments);
	Range range = {((Segment *) linitial(segments))->range.start,
				   ((Segment *) llast(segments))->range.end};
	Segment *merged = segment_create(job, range, like->code_limits, like->key_order);
	WaitingKeys *waiting = waiting_create(job->cube->model);

	merged->generation = like->generation;
	merged->version = like->version;
	foreach_ptr(Segment, part, segments)
	{
		Assert(part->format == merged->format);
		merged->rows += part->rows;
		merged->unmatched |= part->unmatched;
		waiting_add_segment(waiting, part);
		for (int slot = 0; slot < merged->slot_count; slot++)
			merged->slot_extents[slot] = Max(merged->slot_extents[slot], part->slot_extents[slot]);
	}
	waiting_store(waiting, merged);
	require_summable(job, merged);
	if (merged->rows > 0)
	{
		FileSet *files = file_set_create();
		ParkedRun base = merge_base_cuboids(job, files, segments, merged);

		layers_build(job, files, list_make1(merged), &base);
	}
	return merged;
}
