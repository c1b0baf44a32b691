/*
 * wake.h
 *	  Telling the background worker that a database has work for it.
 */
#ifndef CUBOID_WAKE_H
#define CUBOID_WAKE_H

#include "nodes/pg_list.h"

/*
 * Notes this database when the current transaction commits or is prepared.  It does nothing without
 * shared_preload_libraries, and only tests a variable when repeated.
 */
extern void wake_upkeep(void);

/* For work that does not depend on a commit. */
extern void wake_upkeep_now(void);

/* The rest is for the launcher. */

/* Returns the Oids of the noted databases, and forgets them.  "overflowed" says some are missing.
 */
extern List *wake_collect(bool *overflowed);

/*
 * Whether the next note is to set this process's latch.  One that looks often leaves it off, which
 * spares writers the signal.  Returns whether there are notes already.
 */
extern bool wake_listen(bool listening);

/* Only while preloading. */
extern void wake_install(void);

#endif
