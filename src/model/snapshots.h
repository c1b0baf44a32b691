/*
 * snapshots.h
 *	  Which lookups a cube keeps a snapshot of, for its derived dimensions.
 */
#ifndef CUBOID_MODEL_SNAPSHOTS_H
#define CUBOID_MODEL_SNAPSHOTS_H

#include "model/model.h"

/* Sets the snapshots of the model's sources, and adds their columns to its attributes. */
extern void plan_snapshots(Model *model);

/* The lookup whose snapshot has this attribute, or FACT_SOURCE if cells have it. */
extern int snapshot_source(const Model *model, int attribute);

/* Adds the stored dimensions and the snapshots that an attribute's values are found through. */
extern void attribute_needs(const Model *model, int attribute, CuboidId *dimensions,
							SourceSet *snapshots);

#endif
