/*
 * measures.h
 *	  What a cube stores for the aggregates of its definition.
 */
#ifndef CUBOID_MEASURES_H
#define CUBOID_MEASURES_H

#include "model/model.h"

/* Sets the model's measures, layout and aggregates. */
extern void read_measures(Model *model, List *outputs);

/* What to change in a call of a known aggregate that no cube can store as written; else NULL. */
extern const char *unstorable_hint(const Aggref *aggregate);

#endif
