/*
 * verify.h
 *	  Checking what a cube has stored.
 */
#ifndef CUBOID_VERIFY_H
#define CUBOID_VERIFY_H

#include "catalog/segment.h"

typedef struct Fault
{
	const Segment *segment;		/* NULL for a fault of the catalog or a dictionary */
	const StoredCuboid *cuboid; /* NULL unless it lies in one */
	char *description;
} Fault;

/* Returns Faults.  Writes nothing and waits for no job.  Runs as the owner. */
extern List *cube_faults(const Cube *cube);

#endif
