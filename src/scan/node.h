/*
 * node.h
 *	  The CuboidScan plan node.
 */
#ifndef CUBOID_NODE_H
#define CUBOID_NODE_H

#include "nodes/extensible.h"

#include "scan/request.h"

/*
 * The node's custom_scan_tlist has the request's columns, and its custom_exprs are two lists:
 * the filters and the time uses of a Question.
 * "cuboid" is the one that it is expected to read, for EXPLAIN.
 */
extern CustomScan *cuboid_scan_create(const ScanRequest *request, CuboidId cuboid, int policy_count,
									  int barrier_count);

extern void cuboid_scan_register(void);

#endif
