/*
 * background.h
 *	  What our background processes share, and errands: short-lived ones that commit something
 *	  while the caller's transaction goes on.
 */
#ifndef CUBOID_BACKGROUND_H
#define CUBOID_BACKGROUND_H

#include "postmaster/bgworker.h"

/* The name that workers load the library by. */
#define WORKER_LIBRARY "$libdir/cuboid"

/* Overrides the settings that would harm us, whatever the server's or the database's defaults. */
extern void background_fix_settings(void);

/*
 * Runs the exported function as a background worker.  NULL if the server has no room for one.
 * Neither this nor errand_await() needs a transaction.
 */
extern BackgroundWorkerHandle *errand_start(const char *function, Datum argument);

/* Whether it has ended within so many milliseconds. */
extern bool errand_await(BackgroundWorkerHandle *errand, int milliseconds);

/* For the function: connects to the caller's database as a superuser, and starts a transaction. */
extern void errand_begin(void);
extern void errand_commit(void);

#endif
