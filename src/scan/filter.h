/*
 * filter.h
 *	  A query's conditions, applied to codes.
 */
#ifndef CUBOID_FILTER_H
#define CUBOID_FILTER_H

#include "scan/code_set.h"
#include "scan/context.h"
#include "scan/groups.h"

typedef struct Filter
{
	ScanContext *scan;
	Expr *condition;
	ExprState *test; /* once it is needed */
	int key_count;
	int *keys;
	uint32 **codes;	 /* by key, for the caller to set */
	uint32 *trial;	 /* one code of each key */
	List *positions; /* of the columns that it reads */
	bool is_early;	 /* it may see any value, even of a row that is hidden or gone */
	bool passes_all;
	bool passes_none;

	/* Either all the codes that pass are known, or the verdicts so far are remembered. */
	CodeSet *set;
	MemoryContext memory;
	GroupTable *seen;
	bool *verdicts;
	uint32 verdict_capacity;
} Filter;

/* For one of the question's filters.  It holds for the current values of parameters. */
extern Filter *filter_create(ScanContext *scan, Expr *condition);

/* Keeps the rows that pass, and returns how many they are. */
extern int filter_select(Filter *filter, uint32 *rows, int count);

#endif
