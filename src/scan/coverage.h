/*
 * coverage.h
 *	  Which rows come from stored cuboids, and which from the sources, under one snapshot.
 */
#ifndef CUBOID_COVERAGE_H
#define CUBOID_COVERAGE_H

#include "catalog/segment.h"
#include "scan/request.h"

typedef struct Part
{
	const Segment *segment;
	const StoredCuboid *cuboid;
} Part;

typedef struct Coverage
{
	int part_count;
	Part *parts; /* the usable segments that have rows */
	int live_count;
	Range *live; /* all that no usable segment covers */

	const Segment *latest; /* whose dictionaries serve every part */
	const Segment *lookups[MAX_SOURCES];
	CuboidId dimensions; /* those needed */
	SourceSet unmatched;
	int segment_count; /* all, and those usable */
	int usable_count;
	double cells; /* in the parts */
	double usable_rows;
	double stale_rows;
	SourceSet stale_sources;
	bool terms_fail; /* in a segment that is otherwise usable */
} Coverage;

extern Coverage *coverage_create(const Cube *cube, const ScanRequest *request, Snapshot snapshot);

/* The cuboid of the part with the most rows or, with no part, just the dimensions asked for. */
extern CuboidId coverage_cuboid(const Coverage *coverage);

extern Dictionary coverage_dictionary(const Coverage *coverage, const Cube *cube, int attribute,
									  Snapshot snapshot);

#endif
