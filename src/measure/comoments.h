/*
 * comoments.h
 *	  The covariance of two floats, which correlations and regressions follow from.
 */
#ifndef CUBOID_COMOMENTS_H
#define CUBOID_COMOMENTS_H

#include "measure/measure.h"

typedef struct Comoments Comoments;

/* Its input is point(y, x), which is null if either is. */
extern const MeasureKind comoments_measure;

/* The total starts as NULL, and is then made in the current memory context. */
extern Comoments *comoments_merge(Comoments *total, Bytes state, bool exchanged);

/* What the final functions of the server's aggregates take.  The total may be NULL. */
extern Datum comoments_array(const Comoments *total);

#endif
