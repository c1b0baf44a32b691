/*
 * lifecycle.h
 *	  Creating, altering and dropping cubes, as the current user.
 */
#ifndef CUBOID_LIFECYCLE_H
#define CUBOID_LIFECYCLE_H

#include "catalog/cube.h"

/* "query" is the text of the definition.  The options may be NULL. */
extern Cube *cube_create(const char *name, const char *query, Jsonb *options);

/* For its owner.  The changes are merged into its options. */
extern void cube_alter(const char *name, Jsonb *changes);

/* Checks no privilege.  The cube may be broken, and its definition gone. */
extern void cube_drop(const Cube *cube, DropBehavior behavior);

/* For its owner. */
extern void cube_drop_named(const char *name, bool if_exists);

#endif
