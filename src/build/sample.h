/*
 * sample.h
 *	  A sample of a segment's flat rows, drawn from its base cuboid.
 */
#ifndef CUBOID_SAMPLE_H
#define CUBOID_SAMPLE_H

#include "catalog/segment.h"

/* The same for the same cells. */
extern FlatSample *sample_draw(const Model *model, const Segment *segment, Run *base);

#endif
