/*
 * survey.h
 *	  Where the facts lie on the axis, from the partition columns alone.
 */
#ifndef CUBOID_SURVEY_H
#define CUBOID_SURVEY_H

#include "build/segments.h"

/*
 * Of the facts in a set of ranges, under the active snapshot, whether or not the model's filter
 * keeps them.  The NULLs are left out.
 */
extern Density *survey_densities(const Model *model, List *ranges, int *count);

#endif
