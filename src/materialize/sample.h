/*
 * sample.h
 *	  A sample of a segment's flat rows, drawn from its base cuboid.
 */
#ifndef CUBOID_SAMPLE_H
#define CUBOID_SAMPLE_H

#include "catalog/segment.h"
#include "selection/estimate.h"

/* What a sample is drawn from, in a form that can be handed to a worker. */
typedef struct SampleSource
{
	ParkedRun base;
	int64 rows;
	uint8 key_order[MAX_DIMENSIONS];
	uint32 code_limits[MAX_DIMENSIONS];
	int set_count;
	uint32 set_limits[MAX_MEASURES];
} SampleSource;

extern SampleSource sample_source(const Model *model, const Segment *segment, ParkedRun base);

/* The same for the same cells.  It points into the source. */
extern FlatSample *sample_draw(const Model *model, FileSet *files, SampleSource *source);

/* The same in steps, for one who reads the base cuboid anyway: each block, with all its cells. */
typedef struct Sampler Sampler;

extern Sampler *sampler_create(const Model *model, SampleSource *source);
extern void sampler_add(Sampler *sampler, const CellBlock *block, const Cells *cells);
extern FlatSample *sampler_result(const Sampler *sampler);

#endif
