/*
 * refresh.h
 *	  Building what is missing or stale.  The caller holds cube_lock_for_jobs() and is the owner.
 */
#ifndef CUBOID_REFRESH_H
#define CUBOID_REFRESH_H

#include "maintenance/inventory.h"

typedef struct BuildRequest
{
	Range range;
	bool force;		 /* clean segments are rebuilt too */
	bool by_hand;	 /* the user gave both bounds, and means them as the bounds of a segment */
	bool folds;		 /* changed rows are folded in, until rebuilding their segment is worth it */
	bool only_built; /* what no segment covers stays unbuilt */
} BuildRequest;

typedef struct Work
{
	List *ranges;  /* a set */
	List *dropped; /* the Segments that they replace */
} Work;

/* Whether its segments, which all have one format, have another than the model. */
extern bool is_of_former_definition(const Inventory *inventory);

/* What cube_refresh() would do.  Changes nothing. */
extern Work refresh_plan(const Inventory *inventory, BuildRequest request);

/* Returns the job's id, or 0 if there was nothing to do. */
extern int64 cube_refresh(const Cube *cube, BuildRequest request);

#endif
