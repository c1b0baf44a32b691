/*
 * context.h
 *	  What the stored and the live half of a scan share.  It lasts through rescans.
 */
#ifndef CUBOID_CONTEXT_H
#define CUBOID_CONTEXT_H

#include "nodes/execnodes.h"

#include "scan/coverage.h"
#include "scan/vocabulary.h"

typedef struct ScanCounts
{
	int64 segments_read;
	int64 segments_skipped;
	int64 blocks_read;
	int64 blocks_skipped;
	int64 cells_read;
	int64 live_ranges;
	int64 live_rows;
} ScanCounts;

typedef struct ScanContext
{
	PlanState *node;
	const Cube *cube;
	const ScanRequest *request;
	List *filters; /* in the order to apply them; a Var's varattno is a column of the request */
	const Coverage *coverage;

	/* By attribute.  Rows of several rescans may be rolled up together, so codes must hold. */
	Vocabulary *vocabularies;

	ExprContext *evaluation;
	TupleTableSlot *trial; /* the row that filters are tried on */
	ScanCounts counts;
} ScanContext;

/* The value of an expression that reads no column.  It lasts until "evaluation" is reset. */
extern Datum scan_evaluate(const ScanContext *scan, Expr *expression, bool *isnull);

#endif
