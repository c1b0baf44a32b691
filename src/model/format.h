/*
 * format.h
 *	  A digest of what a model's stored cells mean.
 */
#ifndef CUBOID_FORMAT_H
#define CUBOID_FORMAT_H

#include "model/model.h"

/* "stored" has every expression that the cells depend on. */
extern uint64 model_format(const Model *model, List *stored);

#endif
