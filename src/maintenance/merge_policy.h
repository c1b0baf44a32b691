/*
 * merge_policy.h
 *	  Which segments to merge without being asked.
 */
#ifndef CUBOID_MERGE_POLICY_H
#define CUBOID_MERGE_POLICY_H

#include "maintenance/inventory.h"

/* Whether a build is followed by merges.  The default rule waits for a build of the whole cube. */
extern bool merge_policy_applies(const CubeOptions *options, bool whole_cube);

/*
 * The merges that are due, the oldest first: each a List of clean segments that follow one another
 * without a hole.  Making them may bring others due.
 */
extern List *merge_candidates(const Inventory *inventory);

#endif
