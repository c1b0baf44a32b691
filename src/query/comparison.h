/*
 * comparison.h
 *	  What can be known about a filter from its form.
 */
#ifndef CUBOID_COMPARISON_H
#define CUBOID_COMPARISON_H

#include "dictionary/codec.h"

/*
 * Whether it can neither fail on a value nor reveal one.  Only such a filter may be tried on a
 * whole dictionary, which has values that other filters exclude, and values of deleted rows.
 */
extern bool filter_is_safe(const Expr *filter);

/* The rest are about a filter on one column, whose values have this codec. */

/* Whether, among values in byte order, those that pass are the first ones or the last ones. */
extern bool filter_is_monotonic(const Expr *filter, const Codec *codec);

/*
 * Whether only certain byte strings can pass.  If so, appends the expressions that give them to
 * *values, or to *arrays.  An integer among them may be of another width.
 */
extern bool filter_lists_values(const Expr *filter, const Codec *codec, List **values,
								List **arrays);

/* The column of "column = value" or "column = ANY (value)", or NULL. */
extern Var *filter_equated_column(const Expr *filter, Expr **value);

/* Of an array: a guess, unless it is a constant. */
extern double expected_elements(const Expr *array);

#endif
