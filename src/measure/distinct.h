/*
 * distinct.h
 *	  Sets of dictionary codes, for exact distinct counts.
 */
#ifndef CUBOID_DISTINCT_H
#define CUBOID_DISTINCT_H

#include "measure/measure.h"

typedef struct CodeBitmap CodeBitmap;

/* The bitmap starts as NULL, and lives in the current memory context. */
extern CodeBitmap *bitmap_merge(CodeBitmap *bitmap, Bytes state);
extern uint64 bitmap_count(CodeBitmap *bitmap);

/* The bitmap_count() codes, ascending. */
extern uint32 *bitmap_codes(CodeBitmap *bitmap);

#endif
