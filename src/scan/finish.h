/*
 * finish.h
 *	  What a plan asks of a scan that takes the place of the Agg too.
 *
 * Such a scan returns each group once.  Its output columns are dimensions whose equal values have
 * equal bytes, and partial values that are their aggregate's result once they cover the group.
 * Only a set differs from its result, which is its size.
 */
#ifndef CUBOID_FINISH_H
#define CUBOID_FINISH_H

#include "scan/request.h"

/* In a SortGroupClause, tleSortGroupRef is a column's number.  The order is its type's own. */
typedef struct Finish
{
	List *keys;		 /* a SortGroupClause for each key column, in the columns' order */
	List *combiners; /* by column: the function that adds two partial values, or InvalidOid */
	List *order;	 /* the SortGroupClauses that the rows must follow */
	int64 groups;	 /* as expected */
	bool is_hurried; /* the reader may well stop after the first rows */

	/* If it is set, a group may be left out when so many others come before it by this measure. */
	SortGroupClause *best_by;
	int64 best_count;
	bool keeps_ties;
} Finish;

static inline int
clause_position(const SortGroupClause *clause)
{
	return (int) clause->tleSortGroupRef - 1;
}

extern bool clause_descends(const SortGroupClause *clause);

/* Whether the column's partial values are sets of codes. */
extern bool column_holds_sets(const Model *model, const ScanColumn *column);

/* As nodes, which a plan can hold. */
extern List *finish_to_list(const Finish *finish);
extern Finish *finish_from_list(const List *list);

#endif
