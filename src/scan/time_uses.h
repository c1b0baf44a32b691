/*
 * time_uses.h
 *	  What a question makes of one time column, as formulas.
 *
 * A filter that reads only the time and cannot fail is decided for whole periods, and need not see
 * a cell.  Every other use tells periods apart.
 */
#ifndef CUBOID_TIME_USES_H
#define CUBOID_TIME_USES_H

#include "nodes/execnodes.h"

#include "calendar/formula.h"
#include "dictionary/dictionary.h"
#include "model/ranges.h"
#include "scan/question.h"

/* Formulas that are followed together, through times that mostly ascend. */
typedef struct FormulaSet
{
	List *formulas;
	int64 *values;	/* theirs, at the time last asked for */
	Range *lasting; /* where each is known to hold */
} FormulaSet;

typedef struct TimeUses
{
	Oid type;
	FormulaSet keys;
	bool keys_are_closed; /* they serve any row, and not only those with stored dimensions */

	List *decided; /* among the question's filters */
	FormulaSet bounds;
	ExprState *test;
	ExprContext *evaluation;
} TimeUses;

/* The dictionary of an attribute. */
typedef Dictionary (*DictionarySource)(int attribute, const void *argument);

/* NULL if the question does not use the time. */
extern TimeUses *time_uses_create(const Question *question, int time,
								  DictionarySource dictionary_of, const void *argument);

/* Sets the values, and lowers *end to where one of them may change.  False if one is unknown. */
extern bool formulas_evaluate(FormulaSet *set, int64 time, int64 *end);

static inline Bytes
formulas_values(const FormulaSet *set)
{
	return bytes_of(set->values, list_length(set->formulas) * sizeof(int64));
}

/* The verdict of the decided filters. */
extern bool time_passes(TimeUses *uses, int64 time, bool isnull);

#endif
