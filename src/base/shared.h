/*
 * shared.h
 *	  Areas of the server's shared memory.
 */
#ifndef CUBOID_SHARED_H
#define CUBOID_SHARED_H

#include "storage/lwlock.h"

typedef struct SharedArea
{
	const char *name;
	Size size;
	void (*start)(void *memory); /* if not NULL, runs in the postmaster on the zeroed memory */

	/* Both stay NULL unless the library is in shared_preload_libraries. */
	void *memory;
	LWLock *lock;

	struct SharedArea *next;
} SharedArea;

/* When the library is loaded.  The area must be static. */
extern void shared_area_request(SharedArea *area);

#endif
