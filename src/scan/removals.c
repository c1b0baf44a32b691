/*
 * removals.c
 *	  Taking the rows that the log has removed out of the stored totals.
 *
 * A counted value that has left is struck from all stored sets, and the rows that still have it
 * are sought in the sources.  Those of them that are new need no cell here, since they come as
 * live rows.
 */
#include "postgres.h"

#include "base/compat.h"
#include "scan/filter.h"
#include "scan/logged.h"
#include "scan/removals.h"

/* Applies the filters, and returns the cells with the keys of the totals. */
static Cells
select_cells(const Removals *removals, LoggedCells *logged)
{
	Cells cells = logged->buffer->cells;
	uint32 **all_keys = cells.keys;

	foreach_ptr(Filter, filter, removals->filters)
	{
		for (int i = 0; i < filter->key_count; i++)
			filter->codes[i] = all_keys[filter->keys[i]];
		if (logged->count > 0)
			logged->count = filter_select(filter, logged->rows, logged->count);
	}
	cells.key_count = 0;
	cells.keys = palloc(list_length(removals->group_keys) * sizeof(uint32 *));
	foreach_int(key, removals->group_keys)
		cells.keys[cells.key_count++] = all_keys[key];
	return cells;
}

static List *
logged_values(const Removals *removals, const Measure *measure)
{
	CodeBitmap *set = netting_logged_codes(removals->netting, measure->first_slot);
	const uint32 *codes = set != NULL ? bitmap_codes(set) : NULL;
	Dictionary *dictionary = &removals->scan->vocabularies[measure->attribute].dictionary;
	List *values = NIL;

	for (uint64 i = set != NULL ? bitmap_count(set) : 0; i > 0; i--)
		values = lappend(values, DatumGetPointer(dictionary_value(dictionary, codes[i - 1])));
	return values;
}

/* False if the rows cannot be found. */
static bool
restore_set(const Removals *removals, Measure *measure)
{
	ScanContext *scan = removals->scan;
	List *values = logged_values(removals, measure);
	int64 allowance = scan->trace->tracer.allowance;
	List *rows = NIL;
	bool is_found = values == NIL || (trace_rows_with(scan->trace, measure->input, values, &rows) &&
									  focus_newcomers(scan->coverage->focus, scan->cube) == NIL);

	scan->trace->tracer.allowance = allowance;
	rows = is_found ? logged_rows_among(scan, rows) : NIL;
	for (int first = 0; first < list_length(rows); first += BATCH_CELLS)
	{
		LoggedCells *logged = logged_cells(scan, rows, first, list_make1(measure));
		Cells cells = select_cells(removals, logged);

		cells.words = palloc0(cells.layout->count * sizeof(uint64 *));
		cells.words[measure->first_slot] = logged->buffer->cells.words[measure->first_slot];
		totals_add(removals->totals, &cells, logged->rows, logged->count, false);
	}
	return is_found;
}

void
removals_apply(const Removals *removals, List *rows)
{
	if (rows == NIL)
		return;

	List *taken = NIL;
	bool sets_are_true = true;

	for (int first = 0; first < list_length(rows); first += BATCH_CELLS)
	{
		LoggedCells *logged = logged_cells(removals->scan, rows, first, removals->measures);
		Cells cells = select_cells(removals, logged);

		netting_remove(removals->netting, removals->totals, &cells, logged->rows, logged->count,
					   (Origin){.rows = logged->origins});
		for (int i = 0; i < logged->count; i++)
			taken = lappend(taken, unconstify(FlatRow *, logged->origins[logged->rows[i]]));
		foreach_ptr(FlatRow, row, logged->unknown)
			netting_doubt_row(removals->netting, row);
	}
	foreach_ptr(Measure, measure, removals->measures)
		if (measure->kind == &distinct_measure)
			sets_are_true = sets_are_true && restore_set(removals, measure);
	foreach_ptr(FlatRow, row, sets_are_true ? NIL : taken)
		netting_doubt_row(removals->netting, row);
	removals->scan->counts.rows_removed += list_length(taken);
}
