/*
 * tracer.h
 *	  What the steps of a trace share.  Each of them returns false to give the trace up.
 */
#ifndef CUBOID_TRACER_H
#define CUBOID_TRACER_H

#include "changes/flat_row.h"

typedef struct Tracer
{
	const Model *model;
	SourceSet sources; /* with all that they are joined through */
	Snapshot snapshot;
	RowReader *reader;
	ImageSet *images[MAX_SOURCES];
	struct ChangedKeys *changed_keys[MAX_SOURCES]; /* NULL for a lookup with no net change */
	int64 allowance;							   /* of further entries and rows */
} Tracer;

static inline bool
tracer_spend(Tracer *tracer)
{
	return --tracer->allowance >= 0;
}

static inline FlatRow *
flat_row_create(const Tracer *tracer, Image *fact, bool is_removed, bool joins_old_lookups)
{
	FlatRow *row = palloc0(sizeof(FlatRow) + tracer->model->source_count * sizeof(Image *));

	row->is_removed = is_removed;
	row->joins_old_lookups = joins_old_lookups;
	row->images[FACT_SOURCE] = fact;
	return row;
}

/* One argument of each of some OpExprs, compiled. */
static inline ExprState **
key_side(const Tracer *tracer, List *tests, int side)
{
	ExprState **states = palloc(list_length(tests) * sizeof(ExprState *));

	for (int i = 0; i < list_length(tests); i++)
		states[i] =
			row_expression(tracer->reader, list_nth(list_nth_node(OpExpr, tests, i)->args, side));
	return states;
}

/* For the row that is loaded.  False if a value is null, so that the key matches nothing. */
static inline bool
key_evaluate(const Tracer *tracer, ExprState *const *side, int count, Datum *values)
{
	bool isnull = false;

	for (int i = 0; i < count && !isnull; i++)
		values[i] = row_evaluate(tracer->reader, side[i], &isnull);
	return !isnull;
}

/* The arguments of a lookup's keys. */
#define SOUGHT 0
#define OFFERED 1

#endif
