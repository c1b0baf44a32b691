/*
 * correction.c
 *	  Computing and storing the cells of corrections.
 */
#include "postgres.h"

#include "access/table.h"

#include "base/compat.h"
#include "catalog/data_tables.h"
#include "cubing/sorter.h"
#include "job/parallel.h"
#include "materialize/codes.h"
#include "materialize/correction.h"
#include "materialize/layers.h"
#include "materialize/replay.h"
#include "measure/extent.h"
#include "materialize/cuboid_keys.h"

/* An earlier correction is taken in unless it has this many times the cells, and more than a few.
 */
#define GROWTH 4
#define FEW_CELLS 256

/* Up to so many cells, reading them all costs less than choosing among cuboids saves. */
#define UNCUBED_CELLS 8192

typedef struct Corrector
{
	Job *job;
	const Model *model;
	RowReader *reader;
	ExprState **inputs; /* by measure */
	uint32 **codes;		/* by attribute and number */
	Segment dictionaries;
} Corrector;

static void
start_measures(const Corrector *corrector, const NumberedRow *row, uint64 *words, Arena *states)
{
	ExprState *const *input = corrector->inputs;

	words[ROWS_SLOT] = row->only == NULL;
	foreach_ptr(Measure, measure, corrector->model->measures)
	{
		ExprState *expression = *input++;
		bool isnull;
		Datum value;

		if (row->only != NULL && row->only != measure)
			continue;
		if (measure->kind->takes_codes)
		{
			value = corrector->codes[measure->attribute][row->numbers[measure->attribute]];
			isnull = value == NULL_CODE;
		}
		else
			value = row_evaluate(corrector->reader, expression, &isnull);
		measure_start(measure, value, isnull, words, states);
	}
}

static void
note_extents(const SlotLayout *layout, const uint64 *words, int64 *extents)
{
	for (int slot = 0; slot < layout->count; slot++)
	{
		int64 own = layout->kinds[slot] == SLOT_ADD ? integer_extent(words[slot]) : 0;

		if (slot_holds_digits(layout, slot))
			own = digits_extent(words[slot], words[layout->owners[slot]->nulls_slot]);
		extents[slot] = Max(extents[slot], own);
	}
}

static uint32
first_key(const FlatRow *row)
{
	return row->unmatched | (row->is_removed ? REMOVED_CELL : 0);
}

static void
send_rows(const Corrector *corrector, List *rows, Segment *cells, Replay *replay)
{
	const SlotLayout *layout = &corrector->model->layout;
	CellBuffer *batch = buffer_create(cells->dimension_count + 1, layout);
	uint64 *words = palloc(layout->count * sizeof(uint64));

	foreach_ptr(NumberedRow, row, rows)
	{
		row_load(corrector->reader, row->row);
		memset(words, 0, layout->count * sizeof(uint64));
		start_measures(corrector, row, words, &batch->states);
		if (row->only == NULL)
			note_extents(layout, words, cells->slot_extents);

		int cell = buffer_add_words(batch, words);

		batch->cells.keys[UNMATCHED_KEY][cell] = first_key(row->row);
		for (int i = 0; i < cells->dimension_count; i++)
			batch->cells.keys[UNMATCHED_KEY + 1 + i][cell] =
				corrector->codes[cells->key_order[i]][row->numbers[cells->key_order[i]]];
		if (cell + 1 < BATCH_CELLS && row != llast(rows))
			continue;
		replay_cells(replay, &batch->cells);
		buffer_remove_first(batch, cell + 1);
	}
}

/* Adds their cells to *cell_count. */
static List *
choose_absorbed(List *earlier, int64 *cell_count)
{
	List *absorbed = NIL;

	foreach_ptr(Correction, correction, earlier)
	{
		if (correction->cells.cuboids[0].cells > Max(GROWTH * *cell_count, FEW_CELLS))
			break;
		*cell_count += correction->cells.cuboids[0].cells;
		absorbed = lappend(absorbed, correction);
	}
	return absorbed;
}

/* All of it but its cuboids, and the extents of the new rows. */
static Correction *
correction_create(const Corrector *corrector, const SegmentChanges *changes, List *absorbed)
{
	const Segment *segment = changes->segment;
	Correction *correction = palloc(sizeof(Correction));
	Segment *cells = &correction->cells;

	*correction = (Correction){segment->id, corrector->dictionaries, 0, changes->lost_sets};
	cells->id = segment_new_id();
	cells->range = segment->range;
	cells->format = segment->format;
	cells->dimension_count = segment->dimension_count;
	cells->key_order = segment->key_order;
	cells->slot_count = corrector->model->layout.count;
	cells->slot_extents = palloc0(cells->slot_count * sizeof(int64));
	foreach_ptr(NumberedRow, row, changes->numbered)
	{
		cells->rows += row->only == NULL;
		cells->unmatched |= first_key(row->row);
		correction->removed += row->row->is_removed;
	}
	foreach_ptr(Correction, earlier, absorbed)
	{
		cells->rows += earlier->cells.rows;
		cells->unmatched |= earlier->cells.unmatched;
		correction->removed += earlier->removed;
		correction->lost_sets |= earlier->lost_sets;
		extents_add(&corrector->model->layout, cells->slot_extents, earlier->cells.slot_extents);
	}
	return correction;
}

static void
store_base_alone(const Job *job, Segment *cells, Run *base)
{
	CuboidId id = base_cuboid(cells->dimension_count);
	Relation table = layer_table_for_build(job->store, 0);

	cells->cuboid_count = 1;
	cells->cuboids = palloc(sizeof(StoredCuboid));
	*cells->cuboids =
		(StoredCuboid){id, id, 0, base->cell_count, {cells->id, .cuboid = (int64) id}};
	run_rewind(base);
	layer_write(table, base, &cells->cuboids->tree);
	run_close(base);
	table_close(table, NoLock);
}

static void
store_cuboids(Job *job, Segment *cells, Run *base)
{
	Segment *copy = memcpy(palloc(sizeof(Segment)), cells, sizeof(Segment));
	FileSet *files = base->files;
	ParkedRun parked = run_park(base);

	layers_build(job, files, list_make1(copy), &parked);
	*cells = *copy;
}

static Correction *
correct_segment(const Corrector *corrector, const SegmentChanges *changes, Ledger *ledger)
{
	Job *job = corrector->job;
	Shape shape = {&corrector->model->layout, .cell_count = list_length(changes->numbered)};
	List *absorbed =
		choose_absorbed(ledger_corrections(ledger, changes->segment), &shape.cell_count);
	Correction *correction = correction_create(corrector, changes, absorbed);
	Segment *cells = &correction->cells;

	shape.key_count = base_key_bits(cells, shape.key_bits);

	Run *base = run_create(shape.cell_count > UNCUBED_CELLS ? file_set_create() : NULL,
						   shape.key_count, shape.layout);
	Sorter *sorter = sorter_create(&shape, parallel_memory_share(0), run_add, base);
	Replay *replay = replay_create(job->store, cells->key_order, job->snapshot, sorter_add, sorter);

	send_rows(corrector, changes->numbered, cells, replay);
	replay_end_piece(replay, changes->lost_sets);
	foreach_ptr(Correction, earlier, absorbed)
	{
		replay_stored(replay, &earlier->cells, earlier->lost_sets);
		segment_delete_blocks(job->store, &earlier->cells, job->snapshot);
		ledger->corrections = list_delete_ptr(ledger->corrections, earlier);
	}
	sorter_finish(sorter);
	if (base->cell_count > UNCUBED_CELLS)
		store_cuboids(job, cells, base);
	else
		store_base_alone(job, cells, base);
	return correction;
}

static Segment
dictionaries_of(const Job *job, const Segment *latest)
{
	int count = job->store->model->attribute_count;
	Segment state = {.generation = latest != NULL ? latest->generation : job->id,
					 .version = latest != NULL ? latest->version : job->id,
					 .attribute_count = count,
					 .code_limits = palloc(count * sizeof(int64))};

	for (int i = 0; i < count; i++)
		state.code_limits[i] = latest != NULL ? latest->code_limits[i] : NULL_CODE + 1;
	return state;
}

static int
by_range_and_age(const ListCell *a, const ListCell *b)
{
	const Segment *first = &((const Correction *) lfirst(a))->cells;
	const Segment *second = &((const Correction *) lfirst(b))->cells;

	if (first->range.start != second->range.start)
		return first->range.start < second->range.start ? -1 : 1;
	return first->id > second->id ? -1 : 1;
}

void
corrections_build(Job *job, Trace *trace, List *changes, const Segment *latest, Ledger *ledger)
{
	const Model *model = job->store->model;
	Corrector corrector = {job, model, trace->tracer.reader,
						   .dictionaries = dictionaries_of(job, latest)};
	List *inputs = NIL;
	List *made = NIL;

	foreach_ptr(Measure, measure, model->measures)
		inputs = lappend(inputs, measure->input);
	corrector.inputs = row_expressions(corrector.reader, inputs);
	corrector.codes = codes_assign(job, changes_number(trace, changes), &corrector.dictionaries);
	foreach_ptr(SegmentChanges, each, changes)
		made = lappend(made, correct_segment(&corrector, each, ledger));
	ledger->corrections = list_concat(ledger->corrections, made);
	list_sort(ledger->corrections, by_range_and_age);
}
