/*
 * fold.h
 *	  Bringing the segments that a job leaves in place up to its snapshot.
 */
#ifndef CUBOID_FOLD_H
#define CUBOID_FOLD_H

#include "maintenance/inventory.h"

/*
 * Folds the pending changes of the "kept" segments into corrections, notes in those that are stale
 * what has made them so, and consumes the log and the marks.  The inventory has been traced.  If
 * the job has published "added" segments, it has dropped all others.  Returns the rows folded.
 */
extern int64 fold_into(Inventory *inventory, List *kept, List *added);

/* The same as a job of its own, which is not recorded.  The caller is as for cube_refresh(). */
extern int64 cube_fold(const Cube *cube);

/*
 * Whether building the segment again has become cheaper than reading its corrections.  A caller
 * that comes every second must not rewrite a small one each time.
 */
extern bool is_worth_compacting(const Inventory *inventory, const Segment *segment,
								bool is_frequent);

#endif
