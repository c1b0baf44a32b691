/*
 * parents.h
 *	  Counting the rows that have children, as a distinct count over the children.
 */
#ifndef CUBOID_PARENTS_H
#define CUBOID_PARENTS_H

#include "nodes/parsenodes.h"

/*
 * For a level that groups one table, and tests its unique key by EXISTS or IN: a copy that joins
 * the subquery instead.  NULL for any other, and if an aggregate cannot ignore the repeats of that.
 */
extern Query *join_children(const Query *level);

#endif
