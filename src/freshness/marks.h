/*
 * marks.h
 *	  The rows of cuboid.marks: (cube, lane, grain).
 *
 * A writer inserts marks and never reads them, so writers do not wait for one another, and a
 * snapshot sees a mark whenever it sees the write.  A lane is a source and a level:
 *
 *	0 to 56		the facts at the 2^level positions from the grain on
 *	LEVEL_WHOLE any row of the source
 *	LEVEL_KEY	a new row of a lookup; the grain is its key, as in waiting.h
 */
#ifndef CUBOID_MARKS_H
#define CUBOID_MARKS_H

#include "access/genam.h"
#include "executor/tuptable.h"
#include "utils/rel.h"

#include "catalog/cube.h"
#include "model/axis.h"

#define LEVEL_WHOLE 64
#define LEVEL_KEY 65

typedef struct Mark
{
	int source;
	int level;
	int64 grain;
} Mark;

/* In the place of a Store's id: the write needs no mark. */
#define NO_MARK 0

/* Marks under this id make nothing dirty.  SERIALIZABLE finds its conflicts with logged writes. */
#define conflict_marks_id(cube_id) lookup_store_id(cube_id, MAX_SOURCES)

/*
 * "cube_id" is a Store's id, here and below.  These mark in the name of the running statement,
 * unless the transaction has that mark already or writers.h does not allow it.
 */
extern void mark_position(int64 cube_id, int64 position);
extern void mark_source(int64 cube_id, int source);
extern void mark_key(int64 cube_id, int source, int64 key);

/* The same whoever the user is, and whatever marks there are. */
extern void mark_source_always(int64 cube_id, int source);

/* Makes this transaction mark its writes again, as it must once a build has seen its marks. */
extern void marks_forget(void);

/* Deletes those of both kinds that the snapshot sees.  The caller must keep other deleters out. */
extern void marks_delete(int64 cube_id, Snapshot snapshot);

/* The least id after this one that has committed marks, or 0. */
extern int64 marks_next_store(int64 store_id);

static inline int64
position_grain(int64 position, int level)
{
	return (int64) ((uint64) position >> level << level);
}

/* The positions that a mark below LEVEL_WHOLE stands for. */
extern Range mark_range(Mark mark);

/*
 * Skips through the marks of a cube, at one descent of the index for each step.  It takes no
 * predicate locks: see predicates.h.
 */
typedef struct MarkReader
{
	int64 cube_id;
	Snapshot snapshot;
	bool
		reports_conflicts; /* to SERIALIZABLE, with the writers of invisible marks that it passes */
	Relation table;
	Relation index;
	IndexScanDesc scan;
	TupleTableSlot *slot;
} MarkReader;

extern MarkReader marks_open(int64 cube_id, Snapshot snapshot);
extern void marks_close(MarkReader *reader);

#define BEFORE_MARKS ((Mark){.level = -1})

/* Moves *mark to the next lane that has marks, visible or not.  Its grain then means nothing. */
extern bool marks_next_lane(MarkReader *reader, Mark *mark);

/* Moves *mark to the first visible one of its lane with a grain from "first" to "last", if any. */
extern bool marks_seek(MarkReader *reader, Mark *mark, int64 first, int64 last);

/* Goes over all the marks of a lane with those grains, for the conflicts that it reports. */
extern void marks_pass(MarkReader *reader, Mark lane, int64 first, int64 last);

#endif
