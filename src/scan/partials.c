/*
 * partials.c
 *	  The rows that a finishing scan must still add to others of their group.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "utils/datum.h"

#include "base/compat.h"
#include "base/table.h"
#include "measure/distinct.h"
#include "scan/partials.h"
#include "scan/row_sort.h"
#include "scan/token.h"

struct Partials
{
	ScanContext *scan;
	MemoryContext context;
	List *sets;			 /* positions of the columns that hold them */
	FmgrInfo *combiners; /* by column, set up on first use */
	TupleTableSlot *input;

	/* The rows that wait. */
	MemoryContext waiting_context;
	GroupTable *groups;
	uint32 **codes; /* of the input, by key */
	List *waiting;	/* by group, a list of MinimalTuples; NIL once it is returned */
	TupleTableSlot *tuple;
	int next_group;

	RowSort *sort;
	bool has_input; /* the first row of the next group has been taken from the sort */
};

Partials *
partials_create(ScanContext *scan)
{
	Partials *partials = palloc0(sizeof(Partials));
	int position = 0;

	partials->scan = scan;
	partials->context = CurrentMemoryContext;
	partials->groups = palloc0(sizeof(GroupTable));
	foreach_ptr(ScanColumn, column, scan->request->columns)
	{
		if (column_holds_sets(scan->cube->model, column))
			partials->sets = lappend_int(partials->sets, position);
		position++;
	}
	return partials;
}

void
partials_end(Partials *partials)
{
	if (partials->sort != NULL)
		row_sort_clear(partials->sort);
}

/* Most scans never need this. */
static void
prepare_for_rows(Partials *partials)
{
	MemoryContext caller = MemoryContextSwitchTo(partials->context);
	TupleDesc description = CreateTupleDescCopy(partials->scan->trial->tts_tupleDescriptor);
	int key_count = list_length(partials->scan->finish->keys);
	uint64 *limits = palloc(key_count * sizeof(uint64));

	foreach_int(position, partials->sets)
		TupleDescInitEntry(description, (AttrNumber) (position + 1), NULL, BYTEAOID, -1, 0);
	partials->input = MakeSingleTupleTableSlot(description, &TTSOpsVirtual);
	partials->tuple = MakeSingleTupleTableSlot(description, &TTSOpsMinimalTuple);
	partials->combiners = palloc0(description->natts * sizeof(FmgrInfo));
	partials->codes = palloc(key_count * sizeof(uint32 *));
	for (int key = 0; key < key_count; key++)
	{
		partials->codes[key] = palloc(sizeof(uint32));
		limits[key] = MAX_CODE_LIMIT;
	}
	partials->waiting_context =
		AllocSetContextCreate(CurrentMemoryContext, "cuboid partial rows", ALLOCSET_DEFAULT_SIZES);
	MemoryContextSwitchTo(partials->waiting_context);
	partials->groups = groups_create(key_count, limits, 0);
	MemoryContextSwitchTo(caller);
}

TupleTableSlot *
partials_input(Partials *partials)
{
	if (partials->input == NULL)
		prepare_for_rows(partials);
	return partials->input;
}

const GroupTable *
partials_groups(const Partials *partials)
{
	return partials->groups;
}

bool
partials_are_sorted(const Partials *partials)
{
	return partials->sort != NULL;
}

static TupleTableSlot *
waiting_row(Partials *partials, MinimalTuple tuple)
{
	slot_getallattrs(ExecStoreMinimalTuple(tuple, partials->tuple, false));
	return partials->tuple;
}

void
partials_sort(Partials *partials)
{
	if (partials->sort != NULL)
		return;

	MemoryContext caller = MemoryContextSwitchTo(partials->context);

	partials->sort = row_sort_create(partials_input(partials)->tts_tupleDescriptor,
									 partials->scan->finish->keys, 0);
	MemoryContextSwitchTo(caller);
	foreach_ptr(List, tuples, partials->waiting)
		foreach_ptr(MinimalTupleData, tuple, tuples)
			row_sort_add(partials->sort, waiting_row(partials, tuple));
	partials->waiting = NIL;
	partials->groups = NULL;
	MemoryContextDelete(partials->waiting_context);
}

static uint32
input_code(const Partials *partials, int position)
{
	const ScanColumn *column = list_nth(partials->scan->request->columns, position);
	Datum value = partials->input->tts_values[position];

	if (partials->input->tts_isnull[position])
		return NULL_CODE;
	return column->is_token ? token_code(DatumGetInt64(value))
							: vocabulary_code(&partials->scan->vocabularies[column->number], value);
}

void
partials_add(Partials *partials)
{
	if (partials->sort != NULL)
	{
		row_sort_add(partials->sort, partials->input);
		return;
	}

	uint32 group;
	int key = 0;

	foreach_node(SortGroupClause, clause, partials->scan->finish->keys)
		*partials->codes[key++] = input_code(partials, clause_position(clause));

	MemoryContext caller = MemoryContextSwitchTo(partials->waiting_context);

	groups_assign(partials->groups, partials->codes, &(uint32){0}, 1, &group);
	if ((int) group == list_length(partials->waiting))
		partials->waiting = lappend(partials->waiting, NIL);

	ListCell *tuples = list_nth_cell(partials->waiting, (int) group);

	lfirst(tuples) = lappend(lfirst(tuples), ExecCopySlotMinimalTuple(partials->input));
	MemoryContextSwitchTo(caller);
	if (MemoryContextMemAllocated(partials->waiting_context, false) >
		Min(get_hash_memory_limit(), MaxAllocSize))
		partials_sort(partials);
}

static Datum
combine(Partials *partials, int position, Datum a, Datum b)
{
	FmgrInfo *function = &partials->combiners[position];

	if (!OidIsValid(function->fn_oid))
		fmgr_info_cxt(list_nth_oid(partials->scan->finish->combiners, position), function,
					  partials->context);
	return FunctionCall2Coll(
		function, TupleDescAttr(partials->input->tts_tupleDescriptor, position)->attcollation, a,
		b);
}

/* A key is taken from the first partial row, like any value that was null so far. */
static void
absorb(Partials *partials, const TupleTableSlot *partial, TupleTableSlot *row)
{
	for (int i = 0; i < row->tts_tupleDescriptor->natts; i++)
	{
		const FormData_pg_attribute *column = TupleDescAttr(partial->tts_tupleDescriptor, i);
		Datum *total = &row->tts_values[i];

		if (partial->tts_isnull[i])
			continue;
		if (list_member_int(partials->sets, i))
			*total = PointerGetDatum(
				bitmap_merge(row->tts_isnull[i] ? NULL : (CodeBitmap *) DatumGetPointer(*total),
							 bytea_to_bytes(partial->tts_values[i]), NULL));
		else if (row->tts_isnull[i])
			*total = datumCopy(partial->tts_values[i], column->attbyval, column->attlen);
		else if (OidIsValid(list_nth_oid(partials->scan->finish->combiners, i)))
			*total = datumCopy(combine(partials, i, *total, partial->tts_values[i]),
							   column->attbyval, column->attlen);
		row->tts_isnull[i] = false;
	}
}

static void
absorb_waiting(Partials *partials, int group, TupleTableSlot *row)
{
	foreach_ptr(MinimalTupleData, tuple, (List *) list_nth(partials->waiting, group))
		absorb(partials, waiting_row(partials, tuple), row);
	lfirst(list_nth_cell(partials->waiting, group)) = NIL;
}

static void
count_sets(const Partials *partials, TupleTableSlot *row)
{
	foreach_int(i, partials->sets)
	{
		row->tts_values[i] = UInt64GetDatum(
			row->tts_isnull[i] ? 0
							   : bitmap_count((CodeBitmap *) DatumGetPointer(row->tts_values[i])));
		row->tts_isnull[i] = false;
	}
}

void
partials_finish(Partials *partials, const GroupTable *stored, uint32 group, TupleTableSlot *row)
{
	uint32 count = partials->groups->count;
	uint32 own = count > 0 ? groups_find_group(partials->groups, stored, group) : count;

	if (own < count)
		absorb_waiting(partials, (int) own, row);
	count_sets(partials, row);
}

static bool
is_before(Partials *partials, MinimalTuple tuple, const Frontier *frontier)
{
	bool isnull;
	Datum value = slot_getattr(ExecStoreMinimalTuple(tuple, partials->tuple, false),
							   frontier->order->ssup_attno, &isnull);

	return ApplySortComparator(value, isnull, frontier->value, frontier->isnull, frontier->order) <
		   0;
}

static bool
next_waiting(Partials *partials, const Frontier *frontier, TupleTableSlot *row)
{
	while (partials->next_group < list_length(partials->waiting))
	{
		int group = partials->next_group++;
		const List *tuples = list_nth(partials->waiting, group);

		CHECK_FOR_INTERRUPTS();
		if (tuples == NIL || (frontier != NULL && !is_before(partials, linitial(tuples), frontier)))
			continue;
		absorb_waiting(partials, group, ExecStoreAllNullTuple(row));
		return true;
	}
	return false;
}

static bool
has_same_keys(const Partials *partials, const TupleTableSlot *a, const TupleTableSlot *b)
{
	for (int i = 0; i < list_length(partials->scan->finish->keys); i++)
	{
		SortSupport key = row_sort_keys(partials->sort) + i;
		int column = key->ssup_attno - 1;

		if (ApplySortComparator(a->tts_values[column], a->tts_isnull[column], b->tts_values[column],
								b->tts_isnull[column], key) != 0)
			return false;
	}
	return true;
}

static bool
next_sorted(Partials *partials, TupleTableSlot *row)
{
	if (!partials->has_input && !row_sort_next(partials->sort, partials->input))
		return false;
	ExecStoreAllNullTuple(row);
	do
	{
		CHECK_FOR_INTERRUPTS();
		absorb(partials, partials->input, row);
		partials->has_input = row_sort_next(partials->sort, partials->input);
	} while (partials->has_input && has_same_keys(partials, row, partials->input));
	return true;
}

bool
partials_next(Partials *partials, const Frontier *frontier, TupleTableSlot *row)
{
	Assert(partials->sort == NULL || frontier == NULL);
	if (partials->sort != NULL ? !next_sorted(partials, row)
							   : !next_waiting(partials, frontier, row))
		return false;
	count_sets(partials, row);
	return true;
}

void
partials_rewind(Partials *partials)
{
	partials->next_group = 0;
}
