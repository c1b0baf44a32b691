/*
 * ddl.h
 *	  Keeping the cubes in step with DDL.  Both ignore statements that are not their concern.
 */
#ifndef CUBOID_DDL_H
#define CUBOID_DDL_H

#include "nodes/nodes.h"

/* What these change is undone if the statement fails. */
extern void ddl_before(Node *statement);
extern void ddl_after(const Node *statement);

#endif
