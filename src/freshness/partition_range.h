/*
 * partition_range.h
 *	  The positions that the rows of a partition can have.
 */
#ifndef CUBOID_PARTITION_RANGE_H
#define CUBOID_PARTITION_RANGE_H

#include "utils/rel.h"

#include "model/axis.h"

/* Narrows the range of a parent, somewhere in the fact table, to a partition.  "axis" may be NULL.
 */
extern Range partition_range(const Axis *axis, Oid fact, Relation parent, Oid partition,
							 Range range);

#endif
