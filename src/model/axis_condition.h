/*
 * axis_condition.h
 *	  The test that selects the rows of a range.
 */
#ifndef CUBOID_AXIS_CONDITION_H
#define CUBOID_AXIS_CONDITION_H

#include "model/axis.h"

/* An immutable test of the columns that indexes and partition pruning can use; NULL for all. */
extern Expr *axis_condition(const Axis *axis, Range range);

#endif
