/*
 * finisher.c
 *	  Returning each group once, with its aggregates finished.
 *
 * Live rows are read first, and wait.  The stored groups then come band by band, each complete but
 * for what waits for it.  A batch is one band's groups, and those waiting ones that are due.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "scan/bands.h"
#include "scan/finisher.h"
#include "scan/partials.h"
#include "scan/ranking.h"
#include "scan/row_sort.h"
#include "base/compat.h"

/* After reading the cells so many times over, the rest are sorted. */
#define MAX_PASSES 16

struct Finisher
{
	ScanContext *scan;
	MemoryContext context;
	MemoryContext row_context;
	StoredScan *stored;
	bool has_bands;
	Bands bands;
	int64 cell_allowance;
	Partials *partials;
	Ranking *ranking;
	RowSort *sort;

	const Totals *all_groups; /* if settling has read them */
	const Totals *totals;	  /* of the batch, or NULL */
	bool is_last;
	Frontier frontier; /* where the next band starts, if bands follow the order */
};

Finisher *
finisher_create(ScanContext *scan, StoredScan *stored)
{
	Finisher *finisher = palloc(sizeof(Finisher));
	const Finish *finish = scan->finish;

	*finisher = (Finisher){
		scan, CurrentMemoryContext,
		AllocSetContextCreate(CurrentMemoryContext, "cuboid finished row", ALLOCSET_DEFAULT_SIZES),
		stored, .partials = partials_create(scan)};
	if (finish->best_by != NULL)
		finisher->ranking = ranking_create(scan->cube->model, scan->request, finish);
	if (finish->order != NIL)
		finisher->sort =
			row_sort_create(scan->trial->tts_tupleDescriptor, finish->order, finish->best_count);
	if (stored == NULL)
		return finisher;
	finisher->bands = bands_create(scan->coverage, scan->request, finish);
	if (!stored_scan_complete_groups(stored, band_is_whole(&finisher->bands)))
		partials_sort(finisher->partials);
	return finisher;
}

/* Of the live scan, or else of the stored one. */
static void
add_partials(Finisher *finisher, LiveScan *live)
{
	TupleTableSlot *row = partials_input(finisher->partials);
	MemoryContext caller = MemoryContextSwitchTo(finisher->row_context);

	while (live != NULL ? live_scan_next(live, row) : stored_scan_next(finisher->stored, row))
	{
		CHECK_FOR_INTERRUPTS();
		partials_add(finisher->partials);
		MemoryContextReset(finisher->row_context);
	}
	MemoryContextSwitchTo(caller);
}

void
finisher_start(Finisher *finisher, LiveScan *live)
{
	if (live != NULL)
		add_partials(finisher, live);
	if (finisher->stored == NULL)
		return;

	/* What settling has summed is either every group, or those that the bands leave out. */
	bool has_all = stored_scan_holds_all(finisher->stored);

	if (has_all && !partials_are_sorted(finisher->partials))
		finisher->all_groups = stored_scan_held(finisher->stored);
	else if (stored_scan_held(finisher->stored) != NULL)
		add_partials(finisher, NULL);
	finisher->has_bands = !has_all;
	finisher->cell_allowance = finisher->scan->counts.cells_read;
	foreach_ptr(StoredPart, part, finisher->scan->coverage->stored)
		finisher->cell_allowance += MAX_PASSES * Max((int64) part->cells, BATCH_CELLS);
}

/* NULL if the rest must be sorted. */
static const Totals *
read_band(Finisher *finisher)
{
	Bands *bands = &finisher->bands;

	while (!partials_are_sorted(finisher->partials) &&
		   finisher->scan->counts.cells_read <= finisher->cell_allowance)
	{
		const Totals *totals = stored_scan_band(finisher->stored, bands->key, band_codes(bands));

		if (totals != NULL)
		{
			finisher->scan->counts.bands++;
			bands_advance(bands, totals_fill(totals));
			return totals;
		}
		if (!band_narrow(bands))
			break;
	}
	return NULL;
}

static void
sort_the_rest(Finisher *finisher)
{
	partials_sort(finisher->partials);
	stored_scan_restart(finisher->stored, finisher->bands.key, bands_left(&finisher->bands));
	add_partials(finisher, NULL);
}

static void
move_frontier(Finisher *finisher)
{
	const Bands *bands = &finisher->bands;
	CodeRange next = band_codes(bands);
	Frontier *frontier = &finisher->frontier;

	frontier->order = row_sort_keys(finisher->sort);
	frontier->value = vocabulary_value(&finisher->scan->vocabularies[bands->attribute],
									   bands->descend ? next.last : next.first, &frontier->isnull);
}

static void
start_emitting(Finisher *finisher)
{
	Emitter *emitter = stored_scan_emitter(finisher->stored);

	emitter_start(emitter, finisher->totals);
	emitter->gives_bitmaps = true;
	if (finisher->ranking != NULL)
		emitter->chosen = ranking_choose(finisher->ranking, finisher->totals,
										 partials_groups(finisher->partials), &emitter->end);
}

static void
start_batch(Finisher *finisher)
{
	MemoryContext caller = MemoryContextSwitchTo(finisher->context);

	finisher->totals = finisher->has_bands ? read_band(finisher) : finisher->all_groups;
	if (finisher->has_bands && finisher->totals == NULL)
		sort_the_rest(finisher);
	finisher->is_last =
		!finisher->has_bands || finisher->totals == NULL || bands_are_done(&finisher->bands);
	if (finisher->totals != NULL)
		start_emitting(finisher);
	if (!finisher->is_last && finisher->bands.follow_order)
		move_frontier(finisher);
	partials_rewind(finisher->partials);
	MemoryContextSwitchTo(caller);
}

static bool
next_in_batch(Finisher *finisher, TupleTableSlot *row)
{
	Emitter *emitter = finisher->totals != NULL ? stored_scan_emitter(finisher->stored) : NULL;

	if (emitter != NULL && emitter_next(emitter, row))
	{
		partials_finish(finisher->partials, finisher->totals->groups, emitter->group, row);
		return true;
	}
	if (finisher->is_last)
		return partials_next(finisher->partials, NULL, row);
	return finisher->frontier.order != NULL &&
		   partials_next(finisher->partials, &finisher->frontier, row);
}

static void
sort_batches(Finisher *finisher, TupleTableSlot *row)
{
	MemoryContext caller = MemoryContextSwitchTo(finisher->row_context);

	row_sort_clear(finisher->sort);
	do
	{
		start_batch(finisher);
		while (next_in_batch(finisher, row))
		{
			CHECK_FOR_INTERRUPTS();
			row_sort_add(finisher->sort, row);
			MemoryContextReset(finisher->row_context);
		}
	} while (!finisher->is_last && !finisher->bands.follow_order);
	MemoryContextSwitchTo(caller);
}

bool
finisher_next(Finisher *finisher, TupleTableSlot *row)
{
	while (finisher->sort != NULL ? !row_sort_next(finisher->sort, row)
								  : !next_in_batch(finisher, row))
	{
		if (finisher->is_last)
			return false;
		if (finisher->sort != NULL)
			sort_batches(finisher, row);
		else
			start_batch(finisher);
	}
	return true;
}

void
finisher_end(Finisher *finisher)
{
	partials_end(finisher->partials);
	if (finisher->sort != NULL)
		row_sort_clear(finisher->sort);
}
