/*
 * describe.h
 *	  What a cube is and what it has, for people to read.
 */
#ifndef CUBOID_DESCRIBE_H
#define CUBOID_DESCRIBE_H

#include "catalog/segment.h"

typedef struct SegmentSummary
{
	const Segment *segment;
	char *start; /* NULL if the range is not on the cube's present axis */
	char *end;
	bool is_gap; /* these four count its corrections in */
	int64 rows;
	int64 cells;
	int64 bytes;
	const char *why_dirty; /* NULL if it is clean */
} SegmentSummary;

/* One cuboid, over all the segments that have it. */
typedef struct CuboidSummary
{
	const StoredCuboid *largest;
	int segments;
	int64 cells;
	int64 bytes;
} CuboidSummary;

/*
 * Summaries under the active snapshot: by range, and by descending id.  There are none if the store
 * is NULL, or the current user may not inspect it.
 */
extern List *describe_segments(const Store *store);
extern List *describe_cuboids(const Store *store);

/* The text of a definition, for the current search_path. */
extern char *describe_definition(Oid view);

/* The call of cube_create() or cube_replace() with these arguments. */
extern char *describe_call(const char *function, const char *cube, const char *definition,
						   Jsonb *options);

#endif
