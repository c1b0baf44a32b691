/*
 * context.h
 *	  What the stored and the live half of a scan share.  It lasts through rescans.
 */
#ifndef CUBOID_CONTEXT_H
#define CUBOID_CONTEXT_H

#include "executor/executor.h"

#include "scan/coverage.h"
#include "scan/finish.h"
#include "scan/vocabulary.h"

typedef struct ScanCounts
{
	int64 segments; /* that have rows, and are clean or out of range */
	int64 segments_read;
	int64 blocks_read;
	int64 blocks_skipped;
	int64 cells_read;
	int64 bands;
	int64 live_ranges;
	int64 split_buckets;
	int64 live_rows;
	int64 corrections_read;
	int64 logged_changes;
	int64 rows_added; /* flat rows, by those changes */
	int64 rows_removed;
} ScanCounts;

typedef struct ScanContext
{
	PlanState *node;
	const Cube *cube;
	const ScanRequest *request;
	const Finish *finish; /* or NULL */
	Question question;
	const Holdings *holdings;
	const Coverage *coverage; /* of the current pass */
	struct Trace *trace;	  /* of the logged changes; NULL if they change no flat row */

	/* By attribute.  Rows of several rescans may be rolled up together, so codes must hold. */
	Vocabulary *vocabularies;

	struct Lookup *lookups[MAX_SOURCES];

	ExprContext *evaluation;
	TupleTableSlot *trial; /* the row that filters are tried on */
	ExprState *
		*policy_tests; /* by filter, up to the reader's own: their subplans start only once */
	ScanCounts counts;
} ScanContext;

/* A scan's keys are the unmatched lookups, the attributes, and then the periods of each time. */
#define time_key(scan, time) ((scan)->cube->model->column_count + 1 + (time))
#define key_time(scan, key) ((key) -time_key(scan, 0))
#define scan_key_count(scan) time_key(scan, list_length((scan)->cube->model->times))
#define dimension_key(dimension) ((dimension) + 1)
#define key_dimension(key) ((key) -1)

static inline int
column_key(const ScanContext *scan, const ScanColumn *column)
{
	if (column->kind == SCAN_TIME)
		return time_key(scan, column->number);
	return column->kind == SCAN_DIMENSION ? dimension_key(column->number) : UNMATCHED_KEY;
}

static inline uint64
key_limit(const ScanContext *scan, int key)
{
	if (key_time(scan, key) >= 0)
		return coverage_periods(scan->coverage, key_time(scan, key))->count;
	return key == UNMATCHED_KEY ? (uint64) scan->request->sources + 1
								: scan->vocabularies[key_dimension(key)].dictionary.code_limit;
}

/* The value of an expression that reads no column.  It lasts until "evaluation" is reset. */
static inline Datum
scan_evaluate(const ScanContext *scan, Expr *expression, bool *isnull)
{
	if (!IsA(expression, Const))
		return ExecEvalExprSwitchContext(ExecInitExpr(expression, scan->node), scan->evaluation,
										 isnull);
	*isnull = ((Const *) expression)->constisnull;
	return ((Const *) expression)->constvalue;
}

#endif
