/*
 * sum.h
 *	  What a rewrite needs to know about stored sums.
 */
#ifndef CUBOID_SUM_H
#define CUBOID_SUM_H

#include "measure/measure.h"

/* The type that partial sums of an input have; InvalidOid if it has no sum. */
extern Oid sum_partial_type(Oid input_type);

/* A bound on an integer input, from the largest magnitude that each slot had in any one row. */
extern double sum_input_magnitude(const Measure *measure, const int64 *extents);

#endif
