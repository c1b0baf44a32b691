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

/* The rest are the parts of those, for other ways to the same ends. */

/* What a cube is made from, once it has passed all checks. */
typedef struct Blueprint
{
	Query *definition;
	Jsonb *options; /* pinned */
	Oid owner;
	const Model *model;
	bool is_distributed;
	bool is_automatic;
} Blueprint;

typedef enum Installation
{
	INSTALL_CHANGED,
	INSTALL_NEW,
	INSTALL_NEW_IN_BLOCK, /* in a transaction that may go on for long */
	INSTALL_FOR_BUILD	  /* in one that will */
} Installation;

extern void cube_check_name(const char *name);

/* Names mean what they do for the current user, and the owner needs the privileges.  See
 * pin_model(). */
extern Blueprint blueprint_check(const char *query, Jsonb *options, Oid owner, Jsonb *predecessor);

extern Cube *cube_make(const char *name, const Blueprint *blueprint, Installation kind);

/* Makes the relations and triggers of a cube match its catalog row. */
extern Cube *cube_install(int64 id, Installation kind);

/* For an automatic cube, which goes without a word to the client. */
extern void cube_drop_for_migration(const Cube *cube);

/* Waits for builds, and returns the cube as it is then. */
extern Cube *lock_against_builds(const Cube *cube);

#endif
