/*
 * maintain.h
 *	  Bringing a cube up to date: repairs, retention, a build, and merges.
 *
 * The work is a series of steps.  Each leaves the cube in order, so the caller may take them all in
 * one transaction, commit between them, or stop after any.
 */
#ifndef CUBOID_MAINTAIN_H
#define CUBOID_MAINTAIN_H

#include "maintenance/refresh.h"

typedef struct Maintenance Maintenance;

/*
 * It lives in the current memory context.  If it is "piecemeal", segments are built in several
 * steps, the newest first, at the price of reading the sources for each.  With an empty range it
 * only folds.
 */
extern Maintenance *maintenance_create(BuildRequest request, bool piecemeal);

/*
 * Takes the next step as the cube's owner, and says whether another follows.  The caller holds
 * cube_lock_for_jobs() and has an active snapshot.  The cube may have been altered since the last.
 */
extern bool maintenance_step(Maintenance *maintenance, const Cube *cube);

/* The id of its last build, else of its last other job, else 0. */
extern int64 maintenance_job(const Maintenance *maintenance);

/* Takes all the steps in this transaction, and returns maintenance_job(). */
extern int64 maintenance_run(const Cube *cube, BuildRequest request);

extern void maintenance_define_setting(void);

#endif
