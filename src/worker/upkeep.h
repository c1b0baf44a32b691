/*
 * upkeep.h
 *	  A worker's passes over one cube, a step at a time.
 *
 * A pass is one run of the driver in maintenance/maintain.h.
 */
#ifndef CUBOID_UPKEEP_H
#define CUBOID_UPKEEP_H

#include "catalog/directory.h"
#include "maintenance/maintain.h"
#include "worker/process.h"

typedef struct Upkeep
{
	int64 cube_id;
	bool only_folds; /* it stands in while the cube's other Upkeep is busy or resting */
	char activity[2 * NAMEDATALEN];
	TimestampTz due;	/* when the next pass may begin, or NEVER */
	TimestampTz rested; /* when its work so far has been made up for */
	Maintenance *pass;	/* or NULL */
} Upkeep;

/* No pass is due yet.  It lasts until upkeep_free(). */
extern Upkeep *upkeep_create(const Listing *listing, bool only_folds);
extern void upkeep_free(Upkeep *upkeep);

/*
 * Takes the next step, of a new pass if none is under way, outside any transaction.  It raises no
 * error: a pass that fails or yields is given up, and "due" says when to try again.
 */
extern void upkeep_step(Upkeep *upkeep);

#endif
