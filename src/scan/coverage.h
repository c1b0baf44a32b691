/*
 * coverage.h
 *	  The parts that an answer is the sum of, under one snapshot.
 *
 * Stored parts are cells, and live parts are source rows under a condition.  Each source row that
 * passes the filters is in exactly one part.  Deciding them, here, is apart from reading them
 * (stored.h, live.h) and from pricing them (cost.h).
 */
#ifndef CUBOID_COVERAGE_H
#define CUBOID_COVERAGE_H

#include "catalog/segment_index.h"
#include "scan/parts.h"
#include "scan/question.h"

/* What the segments offer.  Codes must keep their meaning through rescans, so this is made once. */
typedef struct Holdings
{
	const Cube *cube;
	Snapshot snapshot;
	SegmentIndex segments;
	const Segment *lookups[MAX_SOURCES];
	SourceSet unusable_lookups;
	SourceSet sources;	 /* whose changes count */
	CuboidId dimensions; /* those needed, but for the levels of time */
} Holdings;

/* Which of those segments can be used, in one range of the axis: see scan/wanted.h. */
typedef struct Focus
{
	Range wanted;
	List *usable;	   /* Segments */
	List *uncovered;   /* Ranges: all that no usable segment covers */
	int segment_count; /* those that meet the range */
	int outside_count; /* the others that have rows */
	SourceSet unmatched;
	double usable_rows;
	double stale_rows;
	SourceSet stale_sources;
	bool stale_elsewhere; /* for a cause that is likely to reach the other segments too */
	bool terms_fail;	  /* in a segment that is otherwise usable */
} Focus;

/* The source rows in some ranges of the axis or, for a time, in some split buckets. */
typedef struct LivePart
{
	const TimeColumn *time; /* or NULL */
	List *ranges;
	double rows; /* expected, in split buckets */
} LivePart;

typedef struct Coverage
{
	const Holdings *holdings;
	const Focus *focus;
	List *periods; /* for each time that is used */
	List *filters; /* those that cells must still be tested for */
	List *stored;  /* StoredParts, by segment */
	List *live;	   /* LivePart; each leaves out the rows of those before it */

	/* Estimates. */
	double cells;		/* to be read */
	double stored_rows; /* that those stand for */
	double split_rows;
	double period_count;
} Coverage;

/* All three live in the current memory context. */
extern Holdings *holdings_create(const Cube *cube, const ScanRequest *request, Snapshot snapshot);

/* Locks the sources in that range. */
extern Focus *focus_create(const Holdings *holdings, const ScanRequest *request, Range wanted);
extern Coverage *coverage_create(const Holdings *holdings, const Focus *focus,
								 const Question *question);

/* Tells SERIALIZABLE that the source rows behind the usable segments are being read. */
extern void focus_declare_read(const Focus *focus, const Holdings *holdings);

extern Dictionary holdings_dictionary(const Holdings *holdings, int attribute);

/* NULL if no cell is read by that time. */
extern Periods *coverage_periods(const Coverage *coverage, int time);

/* Of the rows of all segments, the share in those that are looked at.  It is never 0. */
extern double coverage_share(const Coverage *coverage);

/* The part that stands for the most rows, or NULL. */
extern const StoredPart *coverage_main_part(const Coverage *coverage);

/* Its cuboid or, with no part, just the dimensions asked for. */
extern CuboidId coverage_cuboid(const Coverage *coverage);

#endif
