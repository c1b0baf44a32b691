/*
 * packing.h
 *	  Choosing forms, and putting them in cubes, within a budget.
 */
#ifndef CUBOID_PACKING_H
#define CUBOID_PACKING_H

#include "advice/design.h"

typedef struct Packing
{
	bool takes_all; /* in as few cubes as can be, however little they save */
	int width;		/* the dimensions that a cube may get by sharing */
	List *designs;
	double bytes; /* of those */
} Packing;

/* What a design takes on disk. */
extern double packed_bytes(const Packing *packing, const Design *design);

/* Adds Forms while the designs stay within so many bytes, and returns those that are left. */
extern List *pack_forms(Packing *packing, List *forms, double budget);

#endif
