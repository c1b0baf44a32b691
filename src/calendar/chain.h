/*
 * chain.h
 *	  Finding the calls that lead from a time to what a query makes of it.
 *
 * In date_trunc('week', at + $1) >= $2, the chain from "at" has three links.  Each has one input,
 * and operands that do not depend on the row.  This looks at forms alone; formula.h gives a chain
 * its meaning once the operands are known.
 */
#ifndef CUBOID_CHAIN_H
#define CUBOID_CHAIN_H

#include "nodes/primnodes.h"

typedef enum LinkKind
{
	LINK_CAST, /* among timestamptz, timestamp, date and time */
	LINK_AT_ZONE,
	LINK_PLUS,
	LINK_MINUS,
	LINK_TRUNCATE,
	LINK_BIN,
	LINK_EXTRACT,
	LINK_FORMAT,
	LINK_COMPARE,
	LINK_IN_RANGE,
	LINK_IS_SET,	 /* true or false alike for all finite times */
	LINK_WHOLE_DAYS, /* a shift by a number of days that may differ from row to row */
	LINK_MONOTONIC	 /* on numbers or intervals */
} LinkKind;

typedef struct Link
{
	LinkKind kind;
	Expr *node;
	const char *name; /* of the function or the operator */
	List *arguments;
	int input; /* its position among those */
} Link;

typedef struct TimeChain
{
	Expr *time;
	List *links; /* from the time outwards */
} TimeChain;

typedef struct ChainReader
{
	const Expr *time; /* NULL for any expression of a time type that no link leads to */
	bool (*is_operand)(Expr *expression, void *argument);
	void *argument;
} ChainReader;

/* The usual tests for an operand. */
extern bool is_constant_operand(Expr *expression, void *unused);
extern bool reads_no_column(Expr *expression, void *unused);

/* NULL unless the whole expression is a chain, which may have no link. */
extern TimeChain *chain_read(const ChainReader *reader, Expr *expression);

/* The longest chains that together hold every mention of the reader's time. */
extern List *chains_within(const ChainReader *reader, void *tree);

static inline Expr *
chain_end(const TimeChain *chain)
{
	return chain->links != NIL ? ((Link *) llast(chain->links))->node : chain->time;
}

extern Oid link_input_type(const Link *link);

/* The value of an expression that reads nothing but the time, at one time. */
extern Const *evaluate_at_time(const Expr *expression, const Expr *time, int64 value);

#endif
