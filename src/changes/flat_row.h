/*
 * flat_row.h
 *	  A flat row as an image of each source, and expressions over it.
 */
#ifndef CUBOID_FLAT_ROW_H
#define CUBOID_FLAT_ROW_H

#include "executor/executor.h"

#include "changes/images.h"

typedef struct FlatRow
{
	bool is_removed;
	bool joins_old_lookups;
	SourceSet unmatched; /* lookups that have no row for it */
	SourceSet waiting;	 /* those of them in which it sought a key */
	int64 position;
	Image *images[FLEXIBLE_ARRAY_MEMBER]; /* by source; NULL for none */
} FlatRow;

/* Holds one row at a time. */
typedef struct RowReader
{
	int source_count;
	List *columns[MAX_SOURCES];
	int first[MAX_SOURCES]; /* in the slot; the source's tableoid follows its columns */
	TupleTableSlot *slot;
	ExprContext *context;
} RowReader;

/* For the columns that a tree of expressions in the model's terms reads. */
extern RowReader *row_reader_create(const Model *model, void *expressions);

extern ExprState *row_expression(const RowReader *reader, const Expr *expression);
extern ExprState **row_expressions(const RowReader *reader, List *expressions);

/* The conditions are ANDed, in their order. */
extern ExprState *row_test(const RowReader *reader, List *conditions);

/* These two end the life of the values that were computed before.  The image may be NULL. */
extern void row_load_image(RowReader *reader, int source, const Image *image);
extern void row_load(RowReader *reader, const FlatRow *row);

static inline Datum
row_evaluate(const RowReader *reader, ExprState *expression, bool *isnull)
{
	return ExecEvalExprSwitchContext(expression, reader->context, isnull);
}

static inline bool
row_passes(const RowReader *reader, ExprState *test)
{
	return ExecQual(test, reader->context);
}

#endif
