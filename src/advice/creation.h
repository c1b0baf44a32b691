/*
 * creation.h
 *	  A design as the arguments of cube_create().
 */
#ifndef CUBOID_CREATION_H
#define CUBOID_CREATION_H

#include "advice/design.h"

typedef struct Creation
{
	char *name;
	char *query;
	char *options; /* JSON, or NULL for none */
} Creation;

/*
 * "budget" is the option of that name, which then comes with the design's cuboids; or 0 to leave
 * both to the build.  The name is none of those taken, and joins them.
 */
extern Creation design_creation(const Design *design, double budget, List **names);

/* The statement that creates it. */
extern char *creation_call(const Creation *creation);

#endif
