/*
 * create.h
 *	  Making a model of a cube's definition and options.
 */
#ifndef CUBOID_CREATE_H
#define CUBOID_CREATE_H

#include "model/model.h"

/*
 * Lives in the current memory context.  "definition" is analyzed, not rewritten, and its tables
 * are locked.  One that cannot be served is an error that says what to write instead.
 */
extern Model *model_create(const Query *definition, Jsonb *options);

#endif
