/*
 * fold.h
 *	  The slow path of sums and extremes: a state that is one SQL value.
 */
#ifndef CUBOID_FOLD_H
#define CUBOID_FOLD_H

#include "measure/slot.h"

/* May return either of its arguments. */
typedef Datum (*FoldFunction)(const Measure *measure, Datum a, Datum b);

extern uint64 fold_start(const Measure *measure, Datum value, Arena *states);
extern void *fold_merge(const Measure *measure, void *accumulator, Bytes state, FoldFunction fold);
extern void fold_save(const Measure *measure, void *accumulator, StringInfo state);
extern Datum fold_value(uint64 accumulator);

#endif
