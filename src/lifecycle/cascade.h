/*
 * cascade.h
 *	  Dropping a cube whose definition a statement has dropped, and saying how to get it back.
 */
#ifndef CUBOID_CASCADE_H
#define CUBOID_CASCADE_H

/* Once, when the library is loaded. */
extern void cascade_install(void);

/* After a statement has dropped anything. */
extern void cascade_to_cubes(void);

#endif
