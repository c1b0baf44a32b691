/*
 * labels.h
 *	  Taking the names that its author chose out of a query.
 */
#ifndef CUBOID_LABELS_H
#define CUBOID_LABELS_H

#include "nodes/parsenodes.h"

/* In place, at every level.  An output keeps its name only if a table of the query has it too. */
extern void labels_remove(Query *query);

#endif
