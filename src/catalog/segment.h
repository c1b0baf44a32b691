/*
 * segment.h
 *	  The built ranges of a cube, as rows of cuboid.segment_catalog.
 *
 * The segments that one snapshot sees never overlap, and share one generation of dictionaries.
 */
#ifndef CUBOID_SEGMENT_H
#define CUBOID_SEGMENT_H

#include "storage/itemptr.h"

#include "catalog/cube.h"
#include "dictionary/dictionary.h"
#include "model/ranges.h"
#include "storage/layer.h"

/*
 * The keys of a stored cuboid's blocks are the SourceSet of the lookups that found no row, and then
 * the codes of its dimensions in the segment's key order.  Its cells are sorted by them.
 */
#define UNMATCHED_KEY 0

typedef struct StoredCuboid
{
	CuboidId id;
	CuboidId parent; /* that it was built from; its own id for the base cuboid */
	int layer;
	int64 cells;
	StoredTree tree;
} StoredCuboid;

typedef struct Segment
{
	int64 id;			   /* never reused */
	int64 revision;		   /* of its row, once that has been read */
	ItemPointerData place; /* where the row was last seen */
	int64 job;
	Range range;
	bool is_gap;	   /* nobody asked for it: it only records that its range had no rows */
	bool needs_ledger; /* later changes may be in the log, and not in marks */
	int64 rows;		   /* flat rows; with none there are no cuboids */

	/* What it was built from. */
	uint64 rows_checksum; /* see materialize/checksum.h */
	uint64 format;		  /* the model's */
	int source_count;	  /* these and the counts below are the model's too */
	uint64 *fingerprints; /* by source */
	SourceSet written;	  /* sources written since, by marks that are now deleted */
	SourceSet unmatched;  /* lookups that some fact found no row in */
	int waiting_count;
	int64 *waiting; /* the keys that those facts had: see freshness/waiting.h */

	int64 generation; /* of the dictionaries */
	int64 version;
	int attribute_count;
	int64 *code_limits; /* by attribute, as of that version */

	int dimension_count;
	int64 *key_order; /* every dimension's number */
	int slot_count;
	int64 *slot_extents; /* see measure/extent.h */

	int cuboid_count;
	StoredCuboid *cuboids; /* by descending id */
} Segment;

/*
 * By ascending range, in a new list.  The Segments are cached, must not be changed, and last as
 * long as the cube.  A NULL snapshot sees the latest committed ones and our own.
 */
extern List *segments_read(const Store *store, Snapshot snapshot);

/* Of Segments that were read before, those whose rows the snapshot sees in the same place. */
extern List *segments_visible(List *segments, Snapshot snapshot);

/* Of Segments that ascend: how many start before the position, and which lie wholly in a range. */
extern int segments_before(List *segments, int64 position);
extern List *segments_within(List *segments, Range range);

/* The place in the list of the one whose range has the position, or -1. */
extern int segment_holding(List *segments, int64 position);

extern int64 segment_new_id(void);
extern void segment_insert(const Store *store, const Segment *segment);

/* Replaces the row with this id, and leaves the blocks alone. */
extern void segment_update(const Store *store, const Segment *segment, Snapshot snapshot);

/* Deletes its blocks, and leaves any row alone. */
extern void segment_delete_blocks(const Store *store, const Segment *segment, Snapshot snapshot);

/* Reads all of a store's blocks, and deletes those that are of none of these segments. */
extern void segments_delete_other_blocks(const Store *store, List *segments, Snapshot snapshot);

/* Deletes the row and its blocks. */
extern void segment_delete(const Store *store, const Segment *segment, Snapshot snapshot);

/* Deletes, with a warning, the segments whose rows are damaged. */
extern void segments_discard_corrupt(const Store *store);

/* For an error context callback: names the segment, if the error is about corrupt data. */
extern void segment_error_context(const Store *store, int64 segment);

/* The same for every error from the beginning to the end. */
typedef struct SegmentReading
{
	ErrorContextCallback callback;
	const Store *store;
	int64 segment;
} SegmentReading;

extern void segment_reading_begin(SegmentReading *reading, const Store *store, int64 segment);
extern void segment_reading_end(const SegmentReading *reading);

/* Deletes the rows of a cube that is being dropped. */
extern void segments_forget(int64 cube_id);

/* Of the segments that have rows and the model's format, the one with the latest dictionaries. */
extern const Segment *segments_latest(const Store *store, List *segments);

/* An attribute's dictionary as that segment knows it, or an empty one for NULL. */
extern Dictionary segment_dictionary(const Store *store, const Segment *segment, int attribute,
									 Snapshot snapshot);

/* The position of a dimension among the keys of a cuboid that has it. */
extern int segment_key_of(const Segment *segment, CuboidId cuboid, int dimension);

#endif
