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

/* A size such as '2GB', in bytes. */
extern int64 budget_of_text(Datum text);

/* Adds to the result of a function that has called InitMaterializedSRF(). */
extern void emit_row(FunctionCallInfo fcinfo, Datum *values, bool *nulls);

#endif
