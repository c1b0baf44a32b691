/*
 * names.h
 *	  Finding a name as people write it.
 */
#ifndef CUBOID_NAMES_H
#define CUBOID_NAMES_H

#include "nodes/pg_list.h"

/* The position of an exact match, else of the only match but for case or quotes, else -1. */
extern int name_find(const char *wanted, const char *const *names, int count);

/* The same, or an error that calls the name a "noun" and suggests the nearest one. */
extern int name_require(const char *wanted, const char *const *names, int count, const char *noun,
						int sqlstate);

/* The name, with a number added if it is among those taken, which it joins. */
extern char *name_claim(const char *name, List **taken);

#endif
