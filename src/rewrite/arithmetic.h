/*
 * arithmetic.h
 *	  The operations on numbers that can be done after summing instead of before.
 */
#ifndef CUBOID_ARITHMETIC_H
#define CUBOID_ARITHMETIC_H

#include "scan/request.h"

/* A cast that keeps order and nulls, and never fails. */
typedef struct Widening
{
	Expr *operand;
	bool rounds; /* to a float */
	int scale;	 /* the digits after the point that it pads to, or -1 */
} Widening;

/* Whether the expression is one.  Overwrites *widening either way. */
extern bool read_widening(const Expr *expression, Widening *widening);

/* What lies below any number of them. */
extern Expr *strip_widening(Expr *expression);

/*
 * Operand 0 or 1 of a product of numerics, with the other in *factor; or NULL.  So is a negation.
 */
extern Expr *scaled_operand(const Expr *expression, int side, Expr **factor);

/* The same for a sum or a difference of numerics. */
extern Expr *shifted_operand(const Expr *expression, int side, Expr **shift);

/* Whether a numeric can be neither NaN nor infinite, and so may be moved out of a sum. */
extern bool factor_is_finite(Expr *number);

/* The same number with the operands of its operator exchanged; or NULL. */
extern Expr *commuted(const Expr *expression);

/* Whether it adds and subtracts constants and inputs of stored sums.  If so, sets the terms. */
extern bool find_terms(const Model *model, Expr *expression, ScanColumn *column);

#endif
