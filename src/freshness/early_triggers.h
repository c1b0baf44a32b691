/*
 * early_triggers.h
 *	  Committing a new cube's triggers ahead of the cube.
 *
 * Creating a trigger holds off writers until commit, which a transaction that goes on to build the
 * cube must not do.  So errands create them, one table at a time.  Writers then log and mark for a
 * cube that is still to come (see directory.h).  If it never does, another errand drops them.
 */
#ifndef CUBOID_EARLY_TRIGGERS_H
#define CUBOID_EARLY_TRIGGERS_H

#include "catalog/cube.h"

/*
 * triggers_install() for a cube that this transaction has made.  Tables that the transaction has
 * itself written or altered get theirs within it, since an errand would wait for it forever.  So
 * do all if the server has no room for an errand, unless the caller insists: then it waits.
 */
extern void triggers_install_early(const Cube *cube, bool insists);

#endif
