/*
 * values.h
 *	  Arguments and results that several SQL functions have.
 */
#ifndef CUBOID_VALUES_H
#define CUBOID_VALUES_H

#include "model/model.h"

/* The first argument.  An error if it is null. */
extern char *cube_name_argument(FunctionCallInfo fcinfo);

/* The names, as a text[]. */
extern Datum cuboid_dimension_array(const Model *model, CuboidId cuboid);

#endif
