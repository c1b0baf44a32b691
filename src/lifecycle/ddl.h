/*
 * ddl.h
 *	  Keeping the cubes in step with DDL.  Each ignores statements that are not its concern.
 */
#ifndef CUBOID_DDL_H
#define CUBOID_DDL_H

#include "nodes/nodes.h"

/* A cube goes with its definition. */
extern void ddl_after_drop(void);

/*
 * Follows the renaming of a column in "partition_by", which the definition need not have.  This
 * runs while the old name still finds it, and is undone if the statement fails.
 */
extern void ddl_before_alter(const Node *statement);

/* Whoever is given the definition is given the cube. */
extern void ddl_after_alter(const Node *statement);

#endif
