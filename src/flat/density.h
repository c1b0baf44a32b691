/*
 * density.h
 *	  How the flat rows are spread along the axis.
 */
#ifndef CUBOID_DENSITY_H
#define CUBOID_DENSITY_H

#include "base/spool.h"
#include "model/axis.h"

/*
 * How many flat rows lie in a range.  That is one position unless there are very many: then it lies
 * within an hour or a day, or between multiples of a power of ten.
 */
typedef struct Density
{
	Range range;
	int64 rows;
} Density;

typedef struct DensityMap DensityMap;

/* No Density will reach over a gap between the ranges, which ascend. */
extern DensityMap *density_map_create(const Range *ranges, int count, bool is_time);
extern void density_map_add(DensityMap *map, int64 position);

/* Hands what one map has counted to another of the same ranges. */
extern ParkedSpool density_map_park(DensityMap *map, FileSet *files);
extern void density_map_absorb(DensityMap *map, FileSet *files, ParkedSpool parked);

/* Ascending. */
extern Density *density_map_list(DensityMap *map, int *count);

/* Which of some ascending ranges has the position.  It is an error if none does. */
extern int range_containing(const Range *ranges, int count, int64 position);

#endif
