/*
 * code_set.c
 *	  The codes of one dimension that pass a filter.
 */
#include "postgres.h"

#include "scan/code_set.h"

#define MAX_MAPPED_CODES 65536

void
code_set_add(CodeSet *set, uint32 first, uint32 last)
{
	if (set->count > 0 && first <= set->ranges[set->count - 1].last + 1)
	{
		set->ranges[set->count - 1].last = last;
		return;
	}
	if (set->count == set->capacity)
	{
		set->capacity = Max(8, set->capacity * 2);
		set->ranges = set->ranges == NULL
						  ? palloc(set->capacity * sizeof(CodeRange))
						  : repalloc_huge(set->ranges, set->capacity * sizeof(CodeRange));
	}
	set->ranges[set->count++] = (CodeRange){first, last};
}

void
code_set_finish(CodeSet *set)
{
	if (set->count < 2 || set->ranges[set->count - 1].last >= MAX_MAPPED_CODES)
		return;
	set->members = palloc0(set->ranges[set->count - 1].last + 2);
	for (int i = 0; i < set->count; i++)
		memset(set->members + set->ranges[i].first, true,
			   set->ranges[i].last - set->ranges[i].first + 1);
}

Overlap
code_set_overlap(const CodeSet *set, uint32 first, uint32 last)
{
	int next = 0;

	for (int end = set->count; next < end;)
	{
		int middle = (next + end) / 2;

		if (set->ranges[middle].last < first)
			next = middle + 1;
		else
			end = middle;
	}
	if (next == set->count || set->ranges[next].first > last)
		return OVERLAP_NONE;
	return set->ranges[next].first <= first && set->ranges[next].last >= last ? OVERLAP_ALL
																			  : OVERLAP_SOME;
}

/* Without a branch, since the outcome cannot be predicted. */
#define KEEP_ROWS_WHERE(test)                                                                      \
	for (int i = 0; i < count; i++)                                                                \
	{                                                                                              \
		uint32 code = codes[rows[i]];                                                              \
                                                                                                   \
		rows[kept] = rows[i];                                                                      \
		kept += (test);                                                                            \
	}

int
code_set_select(const CodeSet *set, const uint32 *codes, uint32 *rows, int count)
{
	int kept = 0;

	if (set->count == 1)
	{
		uint32 first = set->ranges[0].first;
		uint32 span = set->ranges[0].last - first;

		KEEP_ROWS_WHERE(code - first <= span)
	}
	else if (set->members != NULL)
	{
		const bool *members = set->members;
		uint32 beyond = set->ranges[set->count - 1].last + 1;

		KEEP_ROWS_WHERE(members[Min(code, beyond)])
	}
	else
		KEEP_ROWS_WHERE(code_set_overlap(set, code, code) != OVERLAP_NONE)
	return kept;
}

int
code_set_select_all(const CodeSet *set, const uint32 *codes, uint32 *rows, int count)
{
	for (int i = 0; i < count; i++)
		rows[i] = i;
	return code_set_select(set, codes, rows, count);
}
