/*
 * split.h
 *	  The ways in which a summary of an aggregate's input follows from summaries of its parts.
 *
 * This is the one place that takes an input apart.  partial.c puts the parts together again from
 * what a cube stores, and advice/pieces.c proposes to store them.
 */
#ifndef CUBOID_SPLIT_H
#define CUBOID_SPLIT_H

#include "rewrite/arithmetic.h"

/* What is wanted of an input's values in a set of rows. */
typedef enum Summary
{
	SUMMARY_COUNT,
	SUMMARY_SUM,
	SUMMARY_SQUARES,
	SUMMARY_EXTREME,
	SUMMARY_MOMENTS,
	SUMMARY_SET, /* the distinct values, as a bitmap */
	SUMMARY_SKETCH,
	SUMMARY_MEMBER /* the distinct values, one in each row and with repeats */
} Summary;

/* Whether an expression can join those of two sets of rows. */
static inline bool
summary_has_arithmetic(Summary summary)
{
	return summary != SUMMARY_SET && summary != SUMMARY_SKETCH && summary != SUMMARY_MEMBER;
}

/* In brackets, what must be decided; then the parts. */
typedef enum SplitKind
{
	SPLIT_SAME,		/* [] x, of coalesce(x) */
	SPLIT_ARMS,		/* [a CASE's operand, which may be NULL, and its conditions] each result */
	SPLIT_ON_NULL,	/* [the value if x is null, and that if not] the count of x */
	SPLIT_OR_ELSE,	/* [the value if x is null] the count of x, and x */
	SPLIT_WIDENING, /* [] the operand of the cast */
	SPLIT_PRODUCT,	/* [the factor, which the caller must know to be finite] the other operand */
	SPLIT_OF_MEMBER /* [] the first argument of a strict function, whose others are constant */
} SplitKind;

typedef struct Part
{
	Summary summary;
	Expr *input;
} Part;

typedef struct Split
{
	SplitKind kind;
	List *decided; /* expressions that must have one value in the set of rows */
	List *parts;
} Split;

/* The Splits that hold for this summary, the simplest first.  They point into the input. */
extern List *splits_of(Part whole);

#endif
