/*
 * row_sort.c
 *	  Sorting rows as arrays of values, which spares forming tuples while they fit in memory.
 */
#include "postgres.h"

#include "executor/executor.h"
#include "miscadmin.h"
#include "utils/datum.h"
#include "utils/memutils.h"
#include "utils/tuplesort.h"

#include "base/compat.h"
#include "scan/finish.h"
#include "scan/row_sort.h"

/* The values of all columns, and then whether each is null. */
typedef Datum *SortedRow;

struct RowSort
{
	MemoryContext context;
	MemoryContext rows_context;
	TupleDesc description;
	List *order;
	SortSupport keys;
	size_t memory_limit;

	size_t bound;	  /* or 0 */
	size_t cut_at;	  /* the count at which rows beyond it are dropped */
	SortedRow cutoff; /* the last that was then kept */

	SortedRow *rows;
	size_t count;
	size_t capacity;
	bool is_sorted;
	size_t next;

	/* Takes all rows once they outgrow the memory. */
	Tuplesortstate *tuples;
	TupleTableSlot *tuple;
};

static inline bool *
nulls_of(const RowSort *sort, SortedRow row)
{
	return (bool *) (row + sort->description->natts);
}

static inline int
compare_values(const Datum *a, const bool *a_nulls, SortedRow b, const RowSort *sort)
{
	for (SortSupport key = sort->keys; key < sort->keys + sort->order->length; key++)
	{
		int column = key->ssup_attno - 1;
		bool b_is_null = nulls_of(sort, b)[column];

		if (a[column] == b[column] && a_nulls[column] == b_is_null)
			continue;

		int order = ApplySortComparator(a[column], a_nulls[column], b[column], b_is_null, key);

		if (order != 0)
			return order;
	}
	return 0;
}

static inline int
compare_rows(SortedRow a, SortedRow b, const RowSort *sort)
{
	return compare_values(a, nulls_of(sort, a), b, sort);
}

#define ST_SORT sort_rows
#define ST_ELEMENT_TYPE SortedRow
#define ST_COMPARE(a, b, sort) compare_rows(*(a), *(b), sort)
#define ST_COMPARE_ARG_TYPE RowSort
#define ST_CHECK_FOR_INTERRUPTS
#define ST_SCOPE static
#define ST_DEFINE
#include "lib/sort_template.h"

RowSort *
row_sort_create(TupleDesc description, List *order, size_t bound)
{
	RowSort *sort = palloc(sizeof(RowSort));

	*sort = (RowSort){
		CurrentMemoryContext,
		AllocSetContextCreate(CurrentMemoryContext, "cuboid sort", ALLOCSET_DEFAULT_SIZES),
		description,
		order,
		palloc0(list_length(order) * sizeof(SortSupportData)),
		.memory_limit = Min(get_hash_memory_limit(), MaxAllocSize),
		.bound = bound};

	SortSupport key = sort->keys;

	foreach_node(SortGroupClause, clause, order)
	{
		key->ssup_cxt = CurrentMemoryContext;
		key->ssup_collation = TupleDescAttr(description, clause_position(clause))->attcollation;
		key->ssup_nulls_first = clause->nulls_first;
		key->ssup_attno = (AttrNumber) clause->tleSortGroupRef;
		PrepareSortSupportFromOrderingOp(clause->sortop, key++);
	}
	return sort;
}

SortSupport
row_sort_keys(const RowSort *sort)
{
	return sort->keys;
}

static void
store_values(TupleTableSlot *row, const Datum *values, const bool *nulls)
{
	ExecClearTuple(row);
	for (int i = 0; i < row->tts_tupleDescriptor->natts; i++)
	{
		row->tts_values[i] = values[i];
		row->tts_isnull[i] = nulls[i];
	}
	ExecStoreVirtualTuple(row);
}

static void
forget_rows(RowSort *sort)
{
	MemoryContextReset(sort->rows_context);
	sort->count = sort->capacity = sort->next = sort->cut_at = 0;
	sort->cutoff = NULL;
}

static void
move_to_tuples(RowSort *sort)
{
	MemoryContext caller = MemoryContextSwitchTo(sort->context);
	int count = list_length(sort->order);
	AttrNumber *columns = palloc(count * sizeof(AttrNumber));
	Oid *operators = palloc(count * sizeof(Oid));
	Oid *collations = palloc(count * sizeof(Oid));
	bool *nulls_first = palloc(count * sizeof(bool));

	for (int i = 0; i < count; i++)
	{
		columns[i] = sort->keys[i].ssup_attno;
		operators[i] = list_nth_node(SortGroupClause, sort->order, i)->sortop;
		collations[i] = sort->keys[i].ssup_collation;
		nulls_first[i] = sort->keys[i].ssup_nulls_first;
	}
	sort->tuples = tuplesort_begin_heap(sort->description, count, columns, operators, collations,
										nulls_first, work_mem, NULL, TUPLESORT_NONE);
	sort->tuple = MakeSingleTupleTableSlot(sort->description, &TTSOpsMinimalTuple);
	for (size_t i = 0; i < sort->count; i++)
	{
		CHECK_FOR_INTERRUPTS();
		store_values(sort->tuple, sort->rows[i], nulls_of(sort, sort->rows[i]));
		tuplesort_puttupleslot(sort->tuples, sort->tuple);
	}
	ExecClearTuple(sort->tuple);
	forget_rows(sort);
	MemoryContextSwitchTo(caller);
}

static void
cut_to_bound(RowSort *sort)
{
	size_t kept = sort->bound;

	sort_rows(sort->rows, sort->count, sort);
	sort->cutoff = sort->rows[kept - 1];
	while (kept < sort->count && compare_rows(sort->rows[kept], sort->cutoff, sort) == 0)
		kept++;
	sort->count = kept;
	sort->cut_at = 2 * kept;
}

void
row_sort_add(RowSort *sort, TupleTableSlot *row)
{
	Assert(!sort->is_sorted && row->tts_nvalid == sort->description->natts);
	if (sort->tuples != NULL)
	{
		tuplesort_puttupleslot(sort->tuples, row);
		return;
	}
	if (sort->bound > 0 && sort->count >= Max(2 * sort->bound, sort->cut_at))
		cut_to_bound(sort);
	if (sort->cutoff != NULL &&
		compare_values(row->tts_values, row->tts_isnull, sort->cutoff, sort) > 0)
		return;

	MemoryContext caller = MemoryContextSwitchTo(sort->rows_context);
	SortedRow copy = palloc(sort->description->natts * (sizeof(Datum) + sizeof(bool)));

	for (int i = 0; i < sort->description->natts; i++)
	{
		const FormData_pg_attribute *column = TupleDescAttr(sort->description, i);

		nulls_of(sort, copy)[i] = row->tts_isnull[i];
		copy[i] = row->tts_isnull[i] ? 0
				  : column->attbyval ? row->tts_values[i]
									 : datumCopy(row->tts_values[i], false, column->attlen);
	}
	if (sort->count == sort->capacity)
	{
		sort->capacity = Max(2 * sort->capacity, 128);
		sort->rows = sort->count == 0 ? palloc(sort->capacity * sizeof(SortedRow))
									  : repalloc(sort->rows, sort->capacity * sizeof(SortedRow));
	}
	sort->rows[sort->count++] = copy;
	MemoryContextSwitchTo(caller);
	if (MemoryContextMemAllocated(sort->rows_context, false) > sort->memory_limit)
		move_to_tuples(sort);
}

bool
row_sort_next(RowSort *sort, TupleTableSlot *row)
{
	if (!sort->is_sorted && sort->tuples != NULL)
		tuplesort_performsort(sort->tuples);
	else if (!sort->is_sorted && sort->count > 1)
		sort_rows(sort->rows, sort->count, sort);
	sort->is_sorted = true;

	if (sort->next < sort->count)
	{
		SortedRow next = sort->rows[sort->next++];

		store_values(row, next, nulls_of(sort, next));
		return true;
	}
	if (sort->tuples == NULL ||
		!tuplesort_gettupleslot(sort->tuples, true, false, sort->tuple, NULL))
		return false;
	slot_getallattrs(sort->tuple);
	store_values(row, sort->tuple->tts_values, sort->tuple->tts_isnull);
	return true;
}

void
row_sort_clear(RowSort *sort)
{
	if (sort->tuples != NULL)
	{
		ExecDropSingleTupleTableSlot(sort->tuple);
		tuplesort_end(sort->tuples);
	}
	sort->tuples = NULL;
	sort->is_sorted = false;
	forget_rows(sort);
}
