/*
 * conversions.h
 *	  Keeping Citus from converting a table that a cube reads.
 */
#ifndef CUBOID_CITUS_CONVERSIONS_H
#define CUBOID_CITUS_CONVERSIONS_H

/* Once, when the library is loaded after Citus. */
extern void conversion_guard_install(void);

#endif
