/*
 * question.h
 *	  A request together with the values that it is asked for.
 *
 * The planner asks what it expects, to learn the cost; the scan asks again on each pass.  In the
 * expressions, a Var's varattno is a column of the request.
 */
#ifndef CUBOID_QUESTION_H
#define CUBOID_QUESTION_H

#include "calendar/chain.h"
#include "catalog/cube.h"
#include "scan/request.h"

/* Gives the value of an expression that reads no column, or returns false if it is not known. */
typedef bool (*Evaluator)(Expr *expression, void *argument, Datum *value, bool *isnull);

typedef struct Question
{
	const Cube *cube;
	const ScanRequest *request;
	List *filters;	 /* in the order to apply them */
	List *time_uses; /* all that is made of the time columns, outside those filters */

	Evaluator evaluate;
	void *argument;
	bool is_estimate;

	/* The first filters are the tables' policies, and the next ones are of barrier views. */
	int policy_count;
	int barrier_count;
} Question;

static inline int
question_first_own_filter(const Question *question)
{
	return question->policy_count + question->barrier_count;
}

static inline const ScanColumn *
column_of(const ScanRequest *request, const Var *var)
{
	return list_nth(request->columns, var->varattno - 1);
}

/* A copy with a constant for each parameter whose value is known. */
extern void *question_bind(const Question *question, const void *tree);

/* Whether it has a parameter, a subquery or a column of an outer query. */
extern bool has_unknowns(const void *tree);

/* The Var of a time column that the tree reads, or NULL.  "relation" is 0 if all are the scan's. */
extern Var *time_var_in(const void *tree, const ScanRequest *request, int relation, int time);

/* The dimension that an operand is, perhaps with a constant in the place of NULL; or NULL. */
extern Var *operand_dimension(const ScanRequest *request, Expr *operand);

/* Whether the scan can know its value, or all its values, before it reads a cell. */
extern bool is_time_operand(Expr *operand, const ScanRequest *request, int relation);

#endif
