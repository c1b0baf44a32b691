/*
 * formula.h
 *	  What a chain computes, as steps, for given operands and the session's time zone.
 *
 * The steps stop at the first link that they cannot follow.  That is always sound, since the rest
 * of the chain is a function of the value so far; at worst the value changes every microsecond.
 */
#ifndef CUBOID_FORMULA_H
#define CUBOID_FORMULA_H

#include "calendar/chain.h"
#include "calendar/level.h"
#include "calendar/steps.h"

typedef struct Formula
{
	int step_count;
	Step *steps;
	Expr *node;	   /* the outermost that the steps follow */
	bool may_fail; /* evaluating that node for an infinity could raise an error */
} Formula;

/* NULL for one that is not known yet.  The formula is then a hopeful guess, for planning alone. */
typedef Const *(*OperandValue)(Expr *operand, void *argument);

extern Formula *formula_create(const TimeChain *chain, OperandValue value_of, void *argument);

/* Takes constants as they are, and any other operand as unknown. */
extern Const *constant_operand(Expr *operand, void *unused);

static inline bool
formula_evaluate(Formula *formula, int64 time, Plateau *plateau)
{
	return steps_evaluate(formula->steps, formula->step_count, time, plateau);
}

/* How long its value typically lasts. */
extern int64 formula_resolution(Formula *formula);

/*
 * Whether it gives the start of the time's bucket in some level: as a local time or, if it sets
 * *is_instant, as an instant.
 */
extern bool formula_is_level(const Formula *formula, Level *level, bool *is_instant);

/* Bounds, as a half-open range, how much later the time is than the value.  False if it cannot. */
extern bool formula_lead(const Formula *formula, int64 *start, int64 *end);

#endif
