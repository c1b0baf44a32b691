/*
 * needs.h
 *	  The cube that one query level would need.
 */
#ifndef CUBOID_NEEDS_H
#define CUBOID_NEEDS_H

#include "advice/proposal.h"
#include "nodes/parsenodes.h"

/* For a grouping level, analyzed and rewritten.  NULL if no cube could serve it. */
extern Proposal *level_needs(const Query *level);

#endif
