/*
 * fact_density.h
 *	  Where the facts lie on the axis, from the partition columns alone.
 */
#ifndef CUBOID_FACT_DENSITY_H
#define CUBOID_FACT_DENSITY_H

#include "materialize/segments.h"

/*
 * Of the facts in a set of ranges, under the active snapshot, whether or not the model's filter
 * keeps them.  The NULLs are left out.  Where the axis is a lookup's, its rows stand for their
 * facts.
 */
extern Density *fact_densities(const Model *model, List *ranges, int *count);

#endif
