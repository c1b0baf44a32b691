/*
 * sketches.h
 *	  The kinds of measure that have an aggregate of their own.
 */
#ifndef CUBOID_SKETCHES_H
#define CUBOID_SKETCHES_H

#include "measure/slot.h"

/* The kind whose aggregate has this name, or NULL. */
extern const MeasureKind *sketch_kind(const char *aggregate);

/* One state slot, whose partial value is of a type that SQL cannot make up. */
extern void sketch_set_up(Measure *measure);

/* These free the text of the StringInfo. */
extern uint64 word_from_saved(StringInfo saved, Arena *states);
extern Datum partial_from_saved(StringInfo saved);

/* Any sketch's "finish", unless its rollup needs more than the state. */
extern Datum sketch_finish(const Measure *measure, const uint64 *words);

/* False unless the argument is a constant integer within the bounds. */
extern bool constant_between(const Expr *argument, int lowest, int highest, Oid *value);

extern const MeasureKind hll_measure;
extern const MeasureKind percentile_measure;
extern const MeasureKind top_n_measure;

#endif
