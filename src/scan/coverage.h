/*
 * coverage.h
 *	  The parts that an answer is the sum of, under one snapshot.
 *
 * Stored parts are the cells of segments and of their corrections, and live parts are source rows
 * under a condition.  What the log has changed in the stored parts comes on top (logged.h).  So
 * each source row that passes the filters counts exactly once.  Deciding them, here, is apart from
 * reading them (stored.h, live.h) and from pricing them (cost.h).
 */
#ifndef CUBOID_COVERAGE_H
#define CUBOID_COVERAGE_H

#include "catalog/segment_index.h"
#include "scan/holes.h"
#include "scan/parts.h"
#include "scan/question.h"

/* What the segments offer.  Codes must keep their meaning through rescans, so this is made once. */
typedef struct Holdings
{
	const Cube *cube;
	Snapshot snapshot;
	SegmentIndex segments;
	const Ledger *ledger;  /* or NULL */
	const Segment *latest; /* whose dictionaries serve all segments and corrections */
	SourceSet untraced;	   /* sources whose logged changes could not be followed */
	const Segment *lookups[MAX_SOURCES];
	SourceSet unusable_lookups;
	SourceSet sources;	 /* whose changes count */
	CuboidId dimensions; /* those needed, but for the levels of time */
} Holdings;

/* Which of those segments can be used, in one range of the axis: see scan/wanted.h. */
typedef struct Focus
{
	Range wanted;
	List *partitions;	/* OIDs: those of the fact table that meet it */
	List *usable;		/* Segments */
	List *uncovered;	/* Ranges: all that no usable segment covers */
	int segment_count;	/* those that meet the range */
	int outside_count;	/* the others that have rows */
	double usable_rows; /* those of corrections too, of either sign */
	bool has_removed_cells;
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

/* What earlier tries at an answer have learnt: see netting.h. */
typedef struct Caution
{
	bool locates; /* removed cells must be read with the locator's dimension */
	List *holes;  /* a set of Ranges within the usable segments */
} Caution;

typedef struct Coverage
{
	const Holdings *holdings;
	const Focus *focus;
	List *periods; /* for each time that is used */
	List *filters; /* those that cells must still be tested for */
	Caution caution;
	Locator *locator; /* if the caution has any use for one */
	List *
		stored; /* StoredParts: of corrections, by segment and the newest first; then of segments */
	List *live; /* LivePart; each leaves out the rows of those before it */

	/* Estimates. */
	double cells;		/* to be read */
	double stored_rows; /* that those stand for */
	double split_rows;
	double period_count;

	/* For the planner to set. */
	Cost change_cost;
	const uint32 *code_spans; /* of the main part, once they are needed: see spans.h */
	double shard_share;		  /* of the rows, those of the shards that are asked for */
} Coverage;

/* All three live in the current memory context. */
extern Holdings *holdings_create(const Cube *cube, const ScanRequest *request, Snapshot snapshot);

/* Locks the sources in that range. */
extern Focus *focus_create(const Holdings *holdings, const ScanRequest *request, Range wanted);
extern Coverage *coverage_create(const Holdings *holdings, const Focus *focus,
								 const Question *question, Caution caution);

/* Whether the rows at this position are to come from cells. */
extern bool coverage_stores(const Coverage *coverage, int64 position);

/* Tells SERIALIZABLE that the source rows behind the usable segments are being read. */
extern void focus_declare_read(const Focus *focus, const Holdings *holdings);

/* At least how many logged changes of these sources the scan reads, up to a limit for each. */
extern int64 holdings_pending(const Holdings *holdings, SourceSet sources, int64 limit);

extern Dictionary holdings_dictionary(const Holdings *holdings, int attribute);

/* NULL if no cell is read by that time. */
extern Periods *coverage_periods(const Coverage *coverage, int time);

/* Of the rows of all segments, the share in those that are looked at.  It is never 0. */
extern double coverage_share(const Coverage *coverage);

/* The part that stands for the most rows, or NULL. */
extern const StoredPart *coverage_main_part(const Coverage *coverage);

/* Its cuboid or, with no part, just the dimensions asked for. */
extern CuboidId coverage_cuboid(const Coverage *coverage);

/*
 * The partitions that have been attached since.  No lock keeps them out, and every snapshot sees
 * their rows.  The segments have none of those, so the scan must take none from the table either.
 */
extern List *focus_newcomers(const Focus *focus, const Cube *cube);

#endif
