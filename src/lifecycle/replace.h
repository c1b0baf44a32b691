/*
 * replace.h
 *	  Building a cube beside the one that has its name, and swapping the two.
 */
#ifndef CUBOID_REPLACE_H
#define CUBOID_REPLACE_H

#include "lifecycle/lifecycle.h"

/* For the cube's owner, if there is one.  Returns the id of the build, or 0 if there was none. */
extern int64 cube_replace(const char *name, const char *query, Jsonb *options);

/* However it is spelt. */
extern bool cube_has_definition(const Cube *cube, const Query *definition);

#endif
