/*
 * stored.c
 *	  The half of a scan that reads blocks.
 *
 * A block is filtered and summed up a column at a time, on codes.  A column is unpacked only when
 * something needs it, and measures only for the cells that are left.
 */
#include "postgres.h"

#include "nodes/nodeFuncs.h"
#include "utils/memutils.h"

#include "base/compat.h"
#include "measure/sum.h"
#include "model/stored_lookups.h"
#include "query/expr.h"
#include "scan/emit.h"
#include "scan/filter.h"
#include "scan/logged.h"
#include "scan/lookup.h"
#include "scan/narrow.h"
#include "scan/netting.h"
#include "scan/removals.h"
#include "scan/stored.h"

/* With fewer than one cell in so many left, words are picked out and not unpacked. */
#define SPARSE_RATIO 4

struct StoredScan
{
	ScanContext *scan;
	const Model *model;
	MemoryContext context;
	MemoryContext totals_context;
	MemoryContext part_context;
	MemoryContext block_context;

	List *filters; /* those with a set of codes first */
	List *bounds;
	bool finds_nothing;
	List *group_keys;
	List *measures;
	List *slots;
	Emitter *emitter;

	/* If rows have been removed. */
	Netting *netting;
	List *removed_rows; /* by the log */
	List *late_filters; /* they could fail on a row that is gone, and so see only what is left */
	Totals *held;		/* has every group that lost a row, and is returned last */

	/* For a finisher.  Settling completes the held groups, and later reading passes over them. */
	bool completes_groups;
	bool may_hold_all;
	bool is_settling;
	const GroupTable *known; /* if set, a segment's cells are chosen by whether they are of these */
	int band_key;			 /* among the group keys */
	KeyBound band;			 /* with no set for all codes */
	CodeSet band_codes;

	/* The part being read. */
	int next_part;
	const StoredPart *part;
	int64 blocks_read;
	Bitmapset *owners_read; /* the usable segments of which a block was */
	BlockScan *blocks;

	/* The block being read. */
	uint64 **words;
	Cells cells;
	uint32 rows[BATCH_CELLS];
};

static void
need_measure(StoredScan *stored, const Measure *measure)
{
	stored->measures = list_append_unique_ptr(stored->measures, unconstify(Measure *, measure));
	stored->slots = list_append_unique_int(stored->slots, ROWS_SLOT);
	stored->slots = list_append_unique_int(stored->slots, measure->nulls_slot);
	for (int i = 0; i < measure->slot_count; i++)
		stored->slots = list_append_unique_int(stored->slots, measure->first_slot + i);
}

static int
need_key(StoredScan *stored, int key)
{
	for (int i = 0; i < list_length(stored->group_keys); i++)
		if (list_nth_int(stored->group_keys, i) == key)
			return i;
	stored->group_keys = lappend_int(stored->group_keys, key);
	return list_length(stored->group_keys) - 1;
}

static void
add_output(StoredScan *stored, const ScanColumn *column, int position)
{
	Output *output = emitter_add(stored->emitter, position, column->kind);

	if (is_key_kind(column->kind))
		output->key = need_key(stored, column_key(stored->scan, column));
	else
		stored->slots = list_append_unique_int(stored->slots, ROWS_SLOT);

	if (column->is_token)
		output->tokens = &stored->scan->vocabularies[column->number];
	if (column->kind == SCAN_DIMENSION)
		output->vocabulary = &stored->scan->vocabularies[column->number];
	else if (column->kind == SCAN_TIME)
		output->periods = coverage_periods(stored->scan->coverage, column->number);
	else if (column->kind == SCAN_MATCHED)
		output->source = source_bit(column->number);
	else if (column->kind == SCAN_MEASURE || column->kind == SCAN_MEMBER)
	{
		output->measure = list_nth(stored->model->measures, column->number);
		need_measure(stored, output->measure);
		if (column->kind == SCAN_MEMBER)
			output->vocabulary = &stored->scan->vocabularies[output->measure->attribute];
	}
	else if (column->terms != NIL)
	{
		output->type = sum_partial_type(type_of(column->live));
		foreach_int(term, column->terms)
		{
			Measure *sum = list_nth(stored->model->measures, abs(term) - 1);
			List **side = term > 0 ? &output->added : &output->subtracted;

			*side = lappend(*side, sum);
			need_measure(stored, sum);
		}
	}
}

/* Blocks know nothing of a derived dimension, so its codes are turned into those of its hosts. */
static void
add_bound(StoredScan *stored, int key, const CodeSet *set)
{
	int source = attribute_lookup(stored->model, key_dimension(key));
	int position = 0;

	stored->finds_nothing |= set->count == 0;
	if (source == FACT_SOURCE)
	{
		stored->bounds = lappend(stored->bounds, palloc(sizeof(KeyBound)));
		*(KeyBound *) llast(stored->bounds) = (KeyBound){key, set};
	}
	foreach_int(host, stored->model->sources[source].hosts)
	{
		const CodeSet *codes = lookup_host_codes(stored->scan, key_dimension(key), set, position++);

		if (codes != NULL)
			add_bound(stored, dimension_key(host), codes);
	}
}

static void
create_filters(StoredScan *stored)
{
	List *lazy = NIL;

	foreach_ptr(Expr, condition, stored->scan->coverage->filters)
	{
		Filter *filter = filter_create(stored->scan, condition);
		bool is_late = stored->netting != NULL && !filter->is_early;
		List **list = filter->set != NULL ? &stored->filters
					  : is_late			  ? &stored->late_filters
										  : &lazy;

		stored->finds_nothing |= filter->passes_none;
		if (!filter->passes_all)
			*list = lappend(*list, filter);
		for (int i = 0; is_late && i < filter->key_count; i++)
			need_key(stored, filter->keys[i]);
		if (filter->set != NULL)
			add_bound(stored, filter->keys[0], filter->set);
	}
	stored->filters = list_concat(stored->filters, lazy);
}

StoredScan *
stored_scan_begin(ScanContext *scan)
{
	if (scan->coverage->stored == NIL)
		return NULL;

	StoredScan *stored = palloc(sizeof(StoredScan));
	const Model *model = scan->cube->model;
	int position = 0;

	memset(stored, 0, offsetof(StoredScan, rows));
	stored->scan = scan;
	stored->model = model;
	stored->context = CurrentMemoryContext;
	stored->totals_context =
		AllocSetContextCreate(CurrentMemoryContext, "cuboid totals", ALLOCSET_DEFAULT_SIZES);
	stored->part_context =
		AllocSetContextCreate(CurrentMemoryContext, "cuboid part", ALLOCSET_DEFAULT_SIZES);
	stored->blocks = blocks_create(scan);
	stored->block_context =
		AllocSetContextCreate(CurrentMemoryContext, "cuboid block", ALLOCSET_DEFAULT_SIZES);
	stored->emitter = emitter_create(scan->request);
	foreach_ptr(ScanColumn, column, scan->request->columns)
	{
		if (column->is_output)
			add_output(stored, column, position);
		position++;
	}
	stored->removed_rows = logged_rows(scan, true);
	if (stored->removed_rows != NIL || scan->coverage->focus->has_removed_cells)
	{
		stored->netting = netting_create(scan);
		stored->slots = list_append_unique_int(stored->slots, ROWS_SLOT);
		stored->emitter->skips_empty = true;
	}
	create_filters(stored);
	stored->words = palloc0(model->layout.count * sizeof(uint64 *));
	stored->cells = (Cells){.key_count = list_length(stored->group_keys),
							.keys = palloc(list_length(stored->group_keys) * sizeof(uint32 *)),
							.layout = &model->layout,
							.words = palloc0(model->layout.count * sizeof(uint64 *))};
	return stored;
}

static void
start_part(StoredScan *stored, const StoredPart *part)
{
	stored->part = part;
	MemoryContextReset(stored->part_context);
	List *bounds = narrow_bounds(stored->blocks, part, stored->bounds, stored->part_context);
	MemoryContext caller = MemoryContextSwitchTo(stored->part_context);

	foreach_ptr(TimeSlice, slice, part->slices)
	{
		bounds = lappend(list_copy(bounds), palloc(sizeof(KeyBound)));
		*(KeyBound *) llast(bounds) = (KeyBound){dimension_key(slice->dimension), &slice->codes};
	}
	if (stored->band.set != NULL)
		bounds = lappend(list_copy(bounds), &stored->band);
	MemoryContextSwitchTo(caller);
	blocks_start(stored->blocks, part, bounds);
}

static void
finish_part(StoredScan *stored, const StoredPart *part)
{
	ScanCounts *counts = &stored->scan->counts;

	const Segment *owner = list_nth(stored->scan->coverage->focus->usable, part->owner);

	if (stored->blocks_read > 0 && owner->rows > 0 &&
		!bms_is_member(part->owner, stored->owners_read))
	{
		MemoryContext caller = MemoryContextSwitchTo(stored->context);

		counts->segments_read++;
		stored->owners_read = bms_add_member(stored->owners_read, part->owner);
		MemoryContextSwitchTo(caller);
	}
	counts->corrections_read += part->correction != NULL && stored->blocks_read > 0;
	counts->blocks_read += stored->blocks_read;
	counts->blocks_skipped += part->cuboid->tree.leaves - stored->blocks_read;
	stored->blocks_read = 0;
	stored->part = NULL;
}

static int
select_joined(StoredScan *stored)
{
	SourceSet required = stored->scan->request->inner & stored->part->segment->unmatched;
	int count = stored->blocks->block->count;
	int kept = 0;

	if (required == 0)
	{
		for (int i = 0; i < count; i++)
			stored->rows[i] = i;
		return count;
	}

	const uint32 *unmatched = blocks_codes(stored->blocks, UNMATCHED_KEY);

	for (int i = 0; i < count; i++)
	{
		stored->rows[kept] = i;
		kept += (unmatched[i] & required) == 0;
	}
	return kept;
}

static int
select_in_slice(StoredScan *stored, const TimeSlice *slice, int count)
{
	if (blocks_overlap(stored->blocks, dimension_key(slice->dimension), &slice->codes) ==
		OVERLAP_ALL)
		return count;

	const uint32 *periods =
		blocks_codes(stored->blocks, time_key(stored->scan, slice->periods->time));
	int kept = 0;

	for (int i = 0; i < count; i++)
	{
		stored->rows[kept] = stored->rows[i];
		kept += periods[stored->rows[i]] != SPAN_REJECTED;
	}
	return kept;
}

/* For a part that has holes or removed cells.  NULL if they are not being located. */
static const uint32 *
located_codes(StoredScan *stored)
{
	const Locator *locator = stored->scan->coverage->locator;

	return locator != NULL && locator->dimension >= 0
			   ? blocks_codes(stored->blocks, dimension_key(locator->dimension))
			   : NULL;
}

static int
select_cells(StoredScan *stored)
{
	const KeyBound *band = &stored->band;
	int count = select_joined(stored);

	if (band->set != NULL && blocks_overlap(stored->blocks, band->key, band->set) != OVERLAP_ALL)
		count = code_set_select(band->set, blocks_codes(stored->blocks, band->key), stored->rows,
								count);
	foreach_ptr(TimeSlice, slice, stored->part->slices)
		count = select_in_slice(stored, slice, count);
	if (stored->part->kept != NULL)
		count = code_set_select(stored->part->kept, located_codes(stored), stored->rows, count);
	foreach_ptr(Filter, filter, stored->filters)
	{
		if (count == 0 || (filter->set != NULL && blocks_overlap(stored->blocks, filter->keys[0],
																 filter->set) == OVERLAP_ALL))
			continue;
		for (int i = 0; i < filter->key_count; i++)
			filter->codes[i] = blocks_codes(stored->blocks, filter->keys[i]);
		count = filter_select(filter, stored->rows, count);
	}
	return count;
}

/* NULL if they are all 0. */
static uint64 *
slot_words(StoredScan *stored, int slot, int count)
{
	const CellBlock *block = stored->blocks->block;
	const Column *column = &block->slots[slot];

	if (column->encoding == COLUMN_ZEROS)
		return NULL;
	if (stored->words[slot] == NULL)
		stored->words[slot] = palloc(BATCH_CELLS * sizeof(uint64));
	if (column->encoding == COLUMN_STATES)
	{
		MemoryContext caller = MemoryContextSwitchTo(stored->block_context);

		block_read_states(block, slot,
						  layer_states(stored->blocks->reader, block_states_offset(block, slot),
									   (int64) column->span),
						  stored->words[slot]);
		MemoryContextSwitchTo(caller);
	}
	else if (count * SPARSE_RATIO < block->count)
		column_read_some_words(column, block->count, stored->rows, count, stored->words[slot]);
	else
		column_read_words(column, block->count, stored->words[slot]);
	return stored->words[slot];
}

/* Returns how many of the chosen cells are left to add. */
static int
remove_cells(StoredScan *stored, Totals *totals, int count)
{
	uint32 removed[BATCH_CELLS];
	int removed_count = blocks_split_removed(stored->blocks, stored->rows, &count, removed);

	(void) netting_masks(stored->netting, stored->part);
	netting_remove(stored->netting, totals, &stored->cells, removed, removed_count,
				   (Origin){stored->part, .located = located_codes(stored)});
	return count;
}

static void
add_cells(StoredScan *stored, Totals *totals, int count, bool one_group)
{
	Totals *held = stored->held;

	if (stored->netting != NULL)
		totals->masks = netting_masks(stored->netting, stored->part);
	if (held != NULL)
	{
		uint32 rows[BATCH_CELLS];
		int held_count = 0;
		int kept = 0;

		groups_find(held->groups, stored->cells.keys, stored->rows, count, rows);
		for (int i = 0; i < count; i++)
		{
			if (rows[i] < held->groups->count)
				rows[held_count++] = stored->rows[i];
			else
				stored->rows[kept++] = stored->rows[i];
		}
		held->masks = totals->masks;
		totals_add(held, &stored->cells, rows, held_count, one_group);
		count = kept;
	}
	totals_add(totals, &stored->cells, stored->rows, count, one_group);
}

static int
select_by_group(StoredScan *stored, bool keeps_known, int count)
{
	uint32 groups[BATCH_CELLS];
	int kept = 0;

	groups_find(stored->known, stored->cells.keys, stored->rows, count, groups);
	for (int i = 0; i < count; i++)
	{
		stored->rows[kept] = stored->rows[i];
		kept += (groups[i] < stored->known->count) == keeps_known;
	}
	return kept;
}

static void
sum_block(StoredScan *stored, Totals *totals)
{
	stored->blocks_read++;
	stored->scan->counts.cells_read += stored->blocks->block->count;

	int count = select_cells(stored);
	bool one_group = true;

	if (count == 0)
		return;
	for (int i = 0; i < stored->cells.key_count; i++)
	{
		int key = list_nth_int(stored->group_keys, i);

		stored->cells.keys[i] = blocks_codes(stored->blocks, key);
		one_group &= blocks_key_is_constant(stored->blocks, key);
	}
	if (stored->known != NULL)
		count = select_by_group(stored, stored->known == totals->groups, count);
	if (count == 0)
		return;
	foreach_int(slot, stored->slots)
		stored->cells.words[slot] = slot_words(stored, slot, count);
	if (stored->part->correction != NULL && stored->part->correction->removed > 0)
		count = remove_cells(stored, totals, count);
	add_cells(stored, totals, count, one_group);
	MemoryContextReset(stored->block_context);
}

static Totals *
fresh_totals(StoredScan *stored)
{
	MemoryContextReset(stored->totals_context);

	MemoryContext caller = MemoryContextSwitchTo(stored->totals_context);
	uint64 *limits = palloc(stored->cells.key_count * sizeof(uint64));
	double cells = stored->filters == NIL ? stored->scan->coverage->cells : 0;
	uint32 first = 0;

	for (int i = 0; i < stored->cells.key_count; i++)
		limits[i] = key_limit(stored->scan, list_nth_int(stored->group_keys, i));
	if (stored->band.set != NULL && stored->band.set->count == 1)
	{
		uint64 width = stored->band.set->ranges->last - stored->band.set->ranges->first + 1;

		first = stored->band.set->ranges->first;
		cells *= (double) width / (double) limits[stored->band_key];
		limits[stored->band_key] = width;
	}

	Totals *totals = totals_create(&stored->model->layout, stored->cells.key_count, limits, cells);

	if (first != 0)
		groups_shift(totals->groups, stored->band_key, first);
	MemoryContextSwitchTo(caller);
	return totals;
}

static bool
has_read_all(const StoredScan *stored)
{
	return stored->part == NULL && stored->next_part == list_length(stored->scan->coverage->stored);
}

/* Reads on until the end, or until the totals must be handed over, but past all corrections. */
static void
sum_blocks(StoredScan *stored, Totals *totals)
{
	const Coverage *coverage = stored->scan->coverage;
	int64 rows = stored->part != NULL ? stored->part->segment->rows : 0;

	while (!has_read_all(stored))
	{
		if (stored->part == NULL)
		{
			const StoredPart *part = list_nth(coverage->stored, stored->next_part);

			if (rows > 0 && part->correction == NULL &&
				rows + part->segment->rows > MAX_SUMMED_ROWS)
				break;
			rows += part->segment->rows;
			stored->next_part++;
			if (stored->finds_nothing)
				finish_part(stored, part);
			else
				start_part(stored, part);
		}
		else if (!blocks_next(stored->blocks))
			finish_part(stored, stored->part);
		else if (stored->part->correction != NULL)
			sum_block(stored, totals);
		else if (stored->completes_groups && stored->is_settling)
		{
			if (stored->known == NULL && (!stored->may_hold_all || totals_are_full(totals)))
				stored->known = totals->groups;
			sum_block(stored, totals);
		}
		else
		{
			sum_block(stored, totals);
			if (totals->groups->count > 0 && totals_are_full(totals))
				break;
		}
	}
}

static void
name_segment(void *argument)
{
	const StoredScan *stored = argument;

	if (stored->part != NULL)
		segment_error_context(stored->scan->cube->store, stored->part->segment->id);
}

static void
sum_in_context(StoredScan *stored, Totals *totals)
{
	ErrorContextCallback callback = {error_context_stack, name_segment, stored};

	error_context_stack = &callback;
	sum_blocks(stored, totals);
	error_context_stack = callback.previous;
}

/* A group that fails is left with no rows. */
static void
apply_late_filters(StoredScan *stored, Totals *totals)
{
	uint32 *rows = stored->rows;

	for (uint32 first = 0; stored->late_filters != NIL && first < totals->groups->count;
		 first += BATCH_CELLS)
	{
		int size = (int) Min(totals->groups->count - first, BATCH_CELLS);
		uint64 *counts = totals->words[ROWS_SLOT] + first;
		int count = 0;

		for (int i = 0; i < size; i++)
			if (totals_word(totals, ROWS_SLOT, first + i) != 0)
				rows[count++] = i;
		if (count == 0)
			continue;
		foreach_ptr(Filter, filter, stored->late_filters)
		{
			for (int i = 0; i < filter->key_count; i++)
				filter->codes[i] = totals->groups->keys[need_key(stored, filter->keys[i])] + first;
			count = filter_select(filter, rows, count);
		}
		for (int i = 0, passed = 0; i < size; i++)
		{
			if (passed < count && rows[passed] == (uint32) i)
				passed++;
			else
				counts[i] = 0;
		}
	}
}

bool
stored_scan_settle(StoredScan *stored, bool last_try, Caution *caution)
{
	if (stored->netting == NULL)
		return true;

	Totals *totals = fresh_totals(stored);

	removals_apply(&(Removals){stored->scan, stored->netting, totals, stored->filters,
							   stored->group_keys, stored->measures},
				   stored->removed_rows);
	stored->is_settling = true;
	sum_in_context(stored, totals);
	stored->is_settling = false;
	if (has_read_all(stored))
		apply_late_filters(stored, totals);
	stored->held = totals;
	stored->totals_context =
		AllocSetContextCreate(stored->context, "cuboid totals", ALLOCSET_DEFAULT_SIZES);
	return netting_settle(stored->netting, totals, has_read_all(stored), last_try, caution);
}

/* NULL at the end. */
static Totals *
next_totals(StoredScan *stored)
{
	Totals *totals = stored->held;

	if (has_read_all(stored))
		stored->held = NULL;
	else
		sum_in_context(stored, totals = fresh_totals(stored));
	if (totals != NULL)
		apply_late_filters(stored, totals);
	return totals;
}

bool
stored_scan_next(StoredScan *stored, TupleTableSlot *row)
{
	while (!emitter_next(stored->emitter, row))
	{
		MemoryContext caller = MemoryContextSwitchTo(stored->context);
		Totals *totals = next_totals(stored);

		MemoryContextSwitchTo(caller);
		if (totals == NULL)
			return false;
		emitter_start(stored->emitter, totals);
	}
	return true;
}

bool
stored_scan_complete_groups(StoredScan *stored, bool may_hold_all)
{
	int64 rows = 0;

	foreach_ptr(StoredPart, part, stored->scan->coverage->stored)
		rows += part->segment->rows;
	stored->may_hold_all = may_hold_all;
	stored->completes_groups =
		rows <= MAX_SUMMED_ROWS &&
		list_length(stored->group_keys) == list_length(stored->scan->finish->keys);
	return stored->completes_groups;
}

const Totals *
stored_scan_held(const StoredScan *stored)
{
	return stored->held;
}

bool
stored_scan_holds_all(const StoredScan *stored)
{
	return stored->held != NULL && stored->known == NULL;
}

void
stored_scan_restart(StoredScan *stored, int key, CodeSet codes)
{
	const List *parts = stored->scan->coverage->stored;
	int scan_key = list_nth_int(stored->group_keys, key);
	bool is_whole =
		code_set_overlap(&codes, NULL_CODE, key_limit(stored->scan, scan_key) - 1) == OVERLAP_ALL;

	Assert(stored->held == NULL);
	if (stored->part != NULL)
		finish_part(stored, stored->part);
	if (stored->band_codes.ranges != NULL)
		pfree(stored->band_codes.ranges);
	stored->band_codes = codes;
	stored->band_key = key;
	stored->band = (KeyBound){scan_key, is_whole ? NULL : &stored->band_codes};

	/* Settling has put all cells of the corrections in held groups. */
	stored->next_part = 0;
	while (stored->netting != NULL && stored->next_part < list_length(parts) &&
		   ((StoredPart *) list_nth(parts, stored->next_part))->correction != NULL)
		stored->next_part++;
}

const Totals *
stored_scan_band(StoredScan *stored, int key, CodeRange codes)
{
	CodeSet set = {0};

	Assert(stored->completes_groups && CurrentMemoryContext == stored->context);
	code_set_add(&set, codes.first, codes.last);
	stored_scan_restart(stored, key, set);

	Totals *totals = fresh_totals(stored);

	sum_in_context(stored, totals);
	if (!has_read_all(stored))
		return NULL;
	apply_late_filters(stored, totals);
	return totals;
}

Emitter *
stored_scan_emitter(const StoredScan *stored)
{
	return stored->emitter;
}

void
stored_scan_end(StoredScan *stored)
{
	if (stored->part != NULL)
		finish_part(stored, stored->part);
	blocks_end(stored->blocks);
}
