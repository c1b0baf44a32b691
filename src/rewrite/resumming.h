/*
 * resumming.h
 *	  Adding up counts and sums with PostgreSQL's own sum().
 *
 * Unlike the extension's aggregates, that is something which a further cube can serve.
 */
#ifndef CUBOID_RESUMMING_H
#define CUBOID_RESUMMING_H

#include "nodes/parsenodes.h"

/* NULL for a type that has no sum, or one that is rounded after each row. */
extern Expr *make_sum(Expr *value);

/* The total of partial counts or sums, in their own type. */
extern Expr *sum_of_counts(Expr *counts);
extern Expr *sum_of_sums(Expr *sums);

/* A copy of a rewritten level that adds up its scans' counts and sums in that way. */
extern Query *with_plain_sums(const Query *level);

#endif
