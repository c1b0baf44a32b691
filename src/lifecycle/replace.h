/*
 * replace.h
 *	  Building a cube beside the one that has its name, and swapping the two.
 */
#ifndef CUBOID_REPLACE_H
#define CUBOID_REPLACE_H

#include "lifecycle/lifecycle.h"

/* For the cube's owner, if there is one.  Returns the id of the build, or 0 if there was none. */
extern int64 cube_replace(const char *name, const char *query, Jsonb *options);

/* The same with no check of privileges, and whether or not anything changed.  "old" may be NULL. */
extern int64 cube_build_beside(const char *name, const Blueprint *blueprint, const Cube *old);

#endif
