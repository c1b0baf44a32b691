/*
 * sources.h
 *	  Reading the star or snowflake out of a definition's FROM clause.
 */
#ifndef CUBOID_SOURCES_H
#define CUBOID_SOURCES_H

#include "nodes/pathnodes.h"

#include "model/model.h"

/* Sets the model's sources and filter.  Returns the definition's outputs, in the model's terms. */
extern List *read_sources(Model *model, const Query *definition, PlannerInfo *folder);

#endif
