/*
 * ledger.h
 *	  How far a cube has read the change log, and the corrections that it has made of it.
 *
 * A cube's segments and corrections together hold its sources as they were at the cursor, but for
 * what marks cover.  Every job that moves the cursor sees to all of them, so no change is applied
 * twice or left out.  Readers fetch the ledger anew each time, and so a fold invalidates nothing.
 */
#ifndef CUBOID_LEDGER_H
#define CUBOID_LEDGER_H

#include "datatype/timestamp.h"

#include "catalog/segment.h"

/* In the first key of a correction's cell: its rows have left.  No fact is ever unmatched. */
#define REMOVED_CELL source_bit(FACT_SOURCE)

/* A snapshot that outlasts wraparound.  The changes that it saw are consumed. */
typedef struct LogCursor
{
	int64 horizon; /* the first transaction that had not ended, nor had any later one */
	int open_count;
	int64 *open; /* earlier ones that had not ended, ascending; the job's own too */
	int64 own;
	CommandId command; /* the job saw the earlier commands of its own transaction */
} LogCursor;

/*
 * Flat rows that a segment has gained and lost, cubed as a segment is.
 *
 * A counted value that has left one row may stay in others.  So it is struck from the sets of all
 * that is older, and the rows that still have it are cells here too, which count no row.
 */
typedef struct Correction
{
	int64 segment; /* the id of the one that it corrects */
	Segment cells; /* "rows" counts those of both signs */
	int64 removed;
	uint64 lost_sets; /* by set_bit_of(): measures whose remaining rows were too dear to find */
} Correction;

#define set_bit_of(measure) (UINT64CONST(1) << (measure)->first_slot % 64)

typedef struct Ledger
{
	LogCursor cursor;
	int feed_count;
	int64 *feeds;  /* by source: see changes/log.h */
	int64 trimmed; /* the log has nothing on them from earlier transactions */
	TimestampTz refreshed;
	TimestampTz residue_since; /* since when dictionaries may hold deleted values; or 0 */
	List *corrections;		   /* by ascending range, and the newest first */
} Ledger;

static inline int64
cursor_oldest(const LogCursor *cursor)
{
	return cursor->open_count > 0 ? cursor->open[0] : cursor->horizon;
}

/* Whether an earlier source is the same table. */
static inline bool
ledger_repeats_feed(const Ledger *ledger, int source)
{
	for (int earlier = 0; earlier < source; earlier++)
		if (ledger->feeds[earlier] == ledger->feeds[source])
			return true;
	return false;
}

/* NULL if there is none, or it is damaged.  SnapshotSelf serves only under the lock for jobs. */
extern Ledger *ledger_read(int64 cube_id, Snapshot snapshot);

/* Replaces the cube's ledger, or deletes it for NULL.  The caller holds the cube's lock for jobs.
 */
extern void ledger_write(int64 cube_id, const Ledger *ledger);

/* The ledger may be NULL, here and below.  Without one, nothing is known of later changes. */
static inline bool
ledger_vouches(const Ledger *ledger, const Segment *segment)
{
	return ledger != NULL || !segment->needs_ledger;
}

/* Those of one segment, the newest first, in a new list. */
extern List *ledger_corrections(const Ledger *ledger, const Segment *segment);

/* Of "latest", which may be NULL, and the corrections' cells: that with the latest dictionaries. */
extern const Segment *ledger_latest(const Ledger *ledger, const Store *store,
									const Segment *latest);

/* The segment's flat rows once its corrections are applied. */
extern int64 corrected_rows(const Segment *segment, List *corrections);

#endif
