/*
 * inventory.h
 *	  What a cube has at one moment, and exchanging some of it for what a job has made.
 */
#ifndef CUBOID_INVENTORY_H
#define CUBOID_INVENTORY_H

#include "changes/pending.h"
#include "freshness/freshness.h"
#include "freshness/settle.h"
#include "job/job.h"

typedef struct Inventory
{
	const Store *store;
	Snapshot snapshot;
	List *segments; /* by ascending range, as is every list of them here */

	/* NULL if it has none yet.  A job changes it in place. */
	Ledger *ledger;
	bool keeps_ledger; /* as the own store of a sound cube does, under current SQL */
	Pending pending;   /* see inventory_trace() */

	/* NULL for a broken cube. */
	SourceStates *sources;
	Staleness *staleness; /* by position in "segments" */
} Inventory;

/*
 * Waits for the other jobs of a cube, and holds off later ones until the transaction ends.  Returns
 * the cube as it then is, or NULL if it is gone.
 */
extern const Cube *cube_lock_for_jobs(const Cube *cube);

/* The error that the above raises unless the transaction is READ COMMITTED. */
extern void require_job_isolation(const char *cube);

/* Takes a new snapshot, which sees what this transaction has done so far. */
extern Inventory *inventory_take(const Store *store);
extern void inventory_release(Inventory *inventory);

/* Finds the pending changes, which may make further segments stale. */
extern void inventory_trace(Inventory *inventory);

/* Of one of its segments: the FlatRows that are pending, or NIL before inventory_trace(). */
extern List *inventory_pending(const Inventory *inventory, const Segment *segment);

/* Of those segments and their corrections, that with the latest dictionaries; or NULL. */
extern const Segment *inventory_latest(const Inventory *inventory, List *segments);

/* Notes that the dictionaries may hold values that no row has. */
extern void inventory_note_residue(const Inventory *inventory);

/* For one of its segments.  The cube must not be broken. */
extern Staleness inventory_staleness(const Inventory *inventory, const Segment *segment);
extern bool inventory_is_stale(const Inventory *inventory, const Segment *segment);

/* Its segments but those in "dropped". */
extern List *inventory_without(const Inventory *inventory, List *dropped);

/*
 * The last step of a job.  A segment in both lists keeps its blocks, but not its corrections.  The
 * inventory is out of date afterwards.
 */
extern void inventory_publish(const Inventory *inventory, Job *job, List *dropped, List *added);

#endif
