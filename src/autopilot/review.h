/*
 * review.h
 *	  Whether each automatic cube still earns its place.
 */
#ifndef CUBOID_REVIEW_H
#define CUBOID_REVIEW_H

#include "autopilot/records.h"

/* In seconds: how long a cube has to prove its worth. */
extern int review_period;

extern void review_define_setting(void);

extern List *automatic_cubes(void);

/* Without the dead rows that vacuum is yet to remove from its layers. */
extern int64 cube_bytes(const Cube *cube);

/* For a cube that is starting a period, with so many milliseconds saved by each hit. */
extern Account account_open(const Cube *cube, double saving);

/* The queries that it has answered so far in this period. */
extern int64 account_hits(const Account *account, const Cube *cube);

/* And logs why.  It leaves a cube that is no longer automatic. */
extern void automatic_cube_drop(const Cube *cube, const char *reason);

/* For a query whose cube could not be made. */
extern void hold_back_after_failure(const SlowQuery *query);

/* Drops the cube that saves least for its size, if they take more, and says whether it did. */
extern bool drop_if_over_budget(int64 budget);

/*
 * Drops or optimizes one cube at most, since that is work enough for a transaction, and says
 * whether it did.  No cube of this worker's may be waiting for its first build.
 */
extern bool review_cubes(int64 budget);

#endif
