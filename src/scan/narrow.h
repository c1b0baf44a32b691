/*
 * narrow.h
 *	  From a filter on one dimension to bounds on those that go with it.
 */
#ifndef CUBOID_NARROW_H
#define CUBOID_NARROW_H

#include "scan/blocks.h"

/* The bounds, and further ones that follow from them in this part, made in "context". */
extern List *narrow_bounds(BlockScan *blocks, const StoredPart *part, List *bounds,
						   MemoryContext context);

#endif
