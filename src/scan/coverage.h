/*
 * coverage.h
 *	  Which rows come from stored cuboids, and which from the sources, under one snapshot.
 */
#ifndef CUBOID_COVERAGE_H
#define CUBOID_COVERAGE_H

#include "catalog/segment_index.h"
#include "scan/request.h"

typedef struct Part
{
	const Segment *segment;
	const StoredCuboid *cuboid;
} Part;

typedef struct Coverage
{
	/* The same for every range, so that codes keep their meaning through rescans. */
	SegmentIndex all;
	const Segment *lookups[MAX_SOURCES];
	SourceSet unusable_lookups;
	CuboidId dimensions; /* those needed */

	/* The rest is about this range alone: see scan/wanted.h. */
	Range wanted;
	int part_count;
	Part *parts; /* the usable segments that have rows */
	int live_count;
	Range *live; /* all that no usable segment covers */

	SourceSet unmatched;
	int segment_count; /* those that meet the range */
	List *usable;	   /* Segments among them */
	int outside_count; /* the others that have rows */
	double cells;	   /* in the parts */
	double usable_rows;
	double stale_rows;
	SourceSet stale_sources;
	bool stale_elsewhere; /* for a cause that is likely to reach the other segments too */
	bool terms_fail;	  /* in a segment that is otherwise usable */
} Coverage;

/* Covers nothing until it is focused. */
extern Coverage *coverage_create(const Cube *cube, const ScanRequest *request, Snapshot snapshot);

/* Decides the parts for a range, in the current memory context.  Locks the sources there. */
extern void coverage_focus(Coverage *coverage, const Cube *cube, const ScanRequest *request,
						   Range wanted, Snapshot snapshot);

/* Tells SERIALIZABLE that the source rows behind the usable segments are being read. */
extern void coverage_declare_read(const Coverage *coverage, const Cube *cube,
								  const ScanRequest *request, Snapshot snapshot);

/* Of the rows of all segments, the share in those that meet the range.  It is never 0. */
extern double coverage_share(const Coverage *coverage);

/* The cuboid of the part with the most rows or, with no part, just the dimensions asked for. */
extern CuboidId coverage_cuboid(const Coverage *coverage);

extern Dictionary coverage_dictionary(const Coverage *coverage, const Cube *cube, int attribute,
									  Snapshot snapshot);

#endif
