/*
 * derive.h
 *	  One cuboid from another.
 */
#ifndef CUBOID_DERIVE_H
#define CUBOID_DERIVE_H

#include "storage/run.h"

/* Adds to "child" the parent's cells, rolled up by the keys at those ascending positions. */
extern void cuboid_derive(Run *parent, const int *keys, Run *child, size_t memory);

#endif
