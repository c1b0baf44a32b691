/*
 * adoption.h
 *	  Bringing cubes back from a dump of the schema alone.
 *
 * Such a dump has a cube's views, tables and triggers, and its Listing as the comment on its view
 * of the cells.  Restoring that comment lists the cube.  If the catalog's rows follow, as in a full
 * dump, they take the place of what was adopted.
 */
#ifndef CUBOID_ADOPTION_H
#define CUBOID_ADOPTION_H

#include "nodes/parsenodes.h"

extern void adopt_after_comment(const CommentStmt *statement);

/* Sees to a restore that turns off the catalog's triggers before it copies rows in. */
extern void adoption_before_alter(const AlterTableStmt *statement);

#endif
