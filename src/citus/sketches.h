/*
 * sketches.h
 *	  Having the shards make sketches, and the coordinator merge them.
 */
#ifndef CUBOID_CITUS_SKETCHES_H
#define CUBOID_CITUS_SKETCHES_H

/* Once, when the library is loaded after Citus. */
extern void sketch_splitting_install(void);

#endif
