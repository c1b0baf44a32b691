/*
 * stored_lookups.h
 *	  Which lookups a cube stores, for its derived dimensions.  SQL calls them its snapshots.
 */
#ifndef CUBOID_STORED_LOOKUPS_H
#define CUBOID_STORED_LOOKUPS_H

#include "model/model.h"

/*
 * Sets the stored models of the model's sources, all but their options and format, and adds their
 * columns to its attributes.
 */
extern void plan_stored_lookups(Model *model);

/* The lookup that stores this attribute, or FACT_SOURCE if cells have it. */
extern int attribute_lookup(const Model *model, int attribute);

/* Adds the stored dimensions and lookups that an attribute's values are found through. */
extern void attribute_needs(const Model *model, int attribute, CuboidId *dimensions,
							SourceSet *lookups);

#endif
