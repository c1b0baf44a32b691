/*
 * slice.h
 *	  Flat rows in temporary files, whose values have numbers but no codes yet.
 *
 * A flat row is a cell of one row.  It does not hold the values of a Branch, only the number of
 * the branch's row.  Its other values are numbered as they come, and a new slice starts whenever
 * they fill their share of memory.  The dictionaries then say what code each number stands for.
 */
#ifndef CUBOID_SLICE_H
#define CUBOID_SLICE_H

#include "dictionary/extend.h"
#include "model/model.h"
#include "storage/run.h"

/* The keys of a flat row.  One for each branch follows, and one for each other attribute. */
enum
{
	FLAT_UNMATCHED,
	FLAT_POSITION_HIGH,
	FLAT_POSITION_LOW,
	FLAT_FIXED_KEYS
};

/* How a flat row leads to the code of an attribute. */
typedef struct Coding
{
	int key; /* 0 if it is all as in the slice before */
	ValueRun values;
	ParkedSpool numbers; /* for a branch, one record: the number of the value in each of its rows */
} Coding;

/* It has no pointers, so it can be handed to another process. */
typedef struct Slice
{
	ParkedRun rows;
	ParkedRun sample; /* a few of them again, by which workers divide the rest */
	Coding codings[FLEXIBLE_ARRAY_MEMBER]; /* by attribute */
} Slice;

static inline size_t
slice_size(const Model *model)
{
	return offsetof(Slice, codings) + model->attribute_count * sizeof(Coding);
}

#endif
