/*
 * partials.h
 *	  The rows that a finishing scan must still add to others of their group.
 *
 * They are the live rows, and the groups that rows were removed from.  They wait in a hash table
 * for their stored group to come by.  If they outgrow the memory, or the stored groups cannot be
 * completed, all that is left is sorted by its keys instead.
 *
 * A group is put together in a row of the scan, whose columns of sets then hold CodeBitmaps.
 * Values are made in the current memory context.
 */
#ifndef CUBOID_PARTIALS_H
#define CUBOID_PARTIALS_H

#include "utils/sortsupport.h"

#include "scan/context.h"
#include "scan/groups.h"

typedef struct Partials Partials;

/* It lives in the current memory context. */
extern Partials *partials_create(ScanContext *scan);
extern void partials_end(Partials *partials);

/* The slot for the caller to fill, and partials_add() to take. */
extern TupleTableSlot *partials_input(Partials *partials);
extern void partials_add(Partials *partials);

/* From now on rows are sorted.  The last must be added before the next group is asked for. */
extern void partials_sort(Partials *partials);
extern bool partials_are_sorted(const Partials *partials);

/* By the codes of the scan's vocabularies. */
extern const GroupTable *partials_groups(const Partials *partials);

/* Adds what waits for a stored group to its row, which is then finished. */
extern void partials_finish(Partials *partials, const GroupTable *stored, uint32 group,
							TupleTableSlot *row);

/* A place in the order of one column. */
typedef struct Frontier
{
	SortSupport order;
	Datum value;
	bool isnull;
} Frontier;

/* A finished group that is still here, and before the frontier unless that is NULL. */
extern bool partials_next(Partials *partials, const Frontier *frontier, TupleTableSlot *row);

/* Makes partials_next() look at those again that it passed over. */
extern void partials_rewind(Partials *partials);

#endif
