/*
 * sources.h
 *	  Reading the star or snowflake out of a definition's FROM clause.
 */
#ifndef CUBOID_SOURCES_H
#define CUBOID_SOURCES_H

#include "nodes/pathnodes.h"

#include "model/model.h"

/*
 * Sets the model's sources, filter and window.  Returns the definition's outputs, in its terms.  A
 * view that joins elements stays opaque without "opens_elements", as the cubes of 0.1.0 have it.
 */
extern List *read_sources(Model *model, const Query *definition, bool asks_for_levels,
						  bool opens_elements);

#endif
