/*
 * distinct.h
 *	  The states of exact distinct counts.
 */
#ifndef CUBOID_MEASURE_DISTINCT_H
#define CUBOID_MEASURE_DISTINCT_H

#include "measure/bitmap.h"
#include "measure/measure.h"

/* The bitmap starts as NULL, and is then made in the current memory context. */
extern CodeBitmap *bitmap_merge(CodeBitmap *bitmap, Bytes state);

#endif
