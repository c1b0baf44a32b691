/*
 * partitions.h
 *	  The partitions of a table and the positions that their rows can have, read without locks.
 */
#ifndef CUBOID_PARTITIONS_H
#define CUBOID_PARTITIONS_H

#include "model/axis.h"

typedef struct Partition
{
	Oid relid;
	Range range; /* by its own bound alone */
	bool is_partitioned;
	bool is_detaching;
} Partition;

/*
 * The Partitions directly below "parent", which is "source" or lies below it.  Only "source" has to
 * be locked.  "axis" is NULL if the source has none.  Sets *changed if the catalogs disagree, as
 * they do until the news of a concurrent change has come in.
 */
extern List *partitions_of(Oid parent, const Axis *axis, Oid source, bool *changed);

#endif
