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
	SUMMARY_MEMBER, /* the distinct values, one in each row and with repeats */
	SUMMARY_VALUE,	/* the same, in rows that also have a weight */
	SUMMARY_WEIGHT	/* how many source rows have that value; if it is null, none */
} Summary;

/* Whether it may come in the rows that a scan gives for its members. */
static inline bool
summary_is_of_members(Summary summary)
{
	return summary == SUMMARY_MEMBER || summary == SUMMARY_VALUE || summary == SUMMARY_WEIGHT;
}

/* Whether it is one of the input's values. */
static inline bool
summary_keeps_type(Summary summary)
{
	return summary == SUMMARY_EXTREME || summary == SUMMARY_MEMBER || summary == SUMMARY_VALUE;
}

/* Whether an expression can join those of two sets of rows. */
static inline bool
summary_has_arithmetic(Summary summary)
{
	return summary != SUMMARY_SET && summary != SUMMARY_SKETCH && !summary_is_of_members(summary);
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
	SPLIT_SHIFT,	/* [what is added or subtracted] the other operand, and for a sum its count */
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
