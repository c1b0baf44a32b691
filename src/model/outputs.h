/*
 * outputs.h
 *	  The expressions around a definition's aggregates, which no build computes.
 */
#ifndef CUBOID_OUTPUTS_H
#define CUBOID_OUTPUTS_H

#include "nodes/primnodes.h"

/*
 * The definition's outputs, with some replaced by their aggregates: those that the view of the
 * cells could not compute for every cuboid.
 */
extern List *outputs_to_show(List *outputs);

/* What must be immutable of one of those. */
extern Node *output_inputs(TargetEntry *output);

#endif
