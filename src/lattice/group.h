/*
 * group.h
 *	  One aggregation group.
 *
 * Its dimensions are divided into chains.  A chain is a run of ever larger sets, of which a cuboid
 * takes exactly one: {}, {a} for a plain dimension; {}, {a}, {a, b} for a hierarchy; {}, {a, b} for
 * a joint.  A mandatory dimension removes from its chain the sets that lack it.
 */
#ifndef CUBOID_GROUP_H
#define CUBOID_GROUP_H

#include "base/json.h"
#include "lattice/cuboid_id.h"

typedef struct Chain
{
	int length;
	CuboidId *steps;
} Chain;

typedef struct AggregationGroup
{
	CuboidId includes;
	CuboidId excluded; /* the mandatory set where it may not stand alone, otherwise 0 */
	int max_width;
	int chain_count;
	Chain chains[MAX_DIMENSIONS];
} AggregationGroup;

/*
 * A NULL object gives the group with no rules.  "times" has a Chain for the levels of each time,
 * without the empty step.  Naming any level names the time, which may then be had at every level.
 */
extern AggregationGroup *group_parse(JsonbValue *object, const char *const *dimensions, int count,
									 const List *times);

/* The cuboid with every level that is coarser than one of its own. */
extern CuboidId with_coarser_levels(CuboidId cuboid, const List *times);

/* Reads a JSON list of dimension names. */
extern CuboidId cuboid_parse(JsonbValue *list, const char *what, const char *const *dimensions,
							 int count);

#endif
