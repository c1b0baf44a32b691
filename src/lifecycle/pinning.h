/*
 * pinning.h
 *	  Writing into a cube's options what their defaults mean at this moment.
 *
 * Zones, names and policies change, and a cube must mean the same each time that it is loaded.
 */
#ifndef CUBOID_PINNING_H
#define CUBOID_PINNING_H

#include "model/model.h"

/*
 * The model as the cube will be loaded, so that what would break it is an error now.  The
 * definition of a new cube, which has no former options, may gain a join.  The default zones are
 * those of the predecessor's options, if it has any.
 */
extern const Model *pin_model(Oid owner, Query *definition, Jsonb **options, Jsonb *former,
							  Jsonb *predecessor);

#endif
