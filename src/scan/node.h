/*
 * node.h
 *	  The CuboidScan plan node.
 */
#ifndef CUBOID_NODE_H
#define CUBOID_NODE_H

#include "nodes/extensible.h"

#include "scan/finish.h"

/*
 * The node's custom_scan_tlist has the request's columns, and its custom_exprs are two lists:
 * the filters and the time uses of a Question.
 * "cuboid" is the one that it is expected to read, for EXPLAIN.
 */
extern CustomScan *cuboid_scan_create(const ScanRequest *request, CuboidId cuboid, int policy_count,
									  int barrier_count);

/* The caller puts each aggregate in the place of its partial value, in custom_scan_tlist. */
extern void cuboid_scan_finish(CustomScan *plan, const Finish *finish);

extern void cuboid_scan_register(void);

#endif
