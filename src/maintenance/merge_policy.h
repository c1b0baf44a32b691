/*
 * merge_policy.h
 *	  Which segments to merge without being asked.
 */
#ifndef CUBOID_MERGE_POLICY_H
#define CUBOID_MERGE_POLICY_H

#include "maintenance/inventory.h"

/* Clean segments that follow one another without a hole, or NIL. */
extern List *merge_candidates(const Inventory *inventory);

#endif
