/*
 * install.h
 *	  The settings and hooks for Citus.
 */
#ifndef CUBOID_CITUS_INSTALL_H
#define CUBOID_CITUS_INSTALL_H

/* Once, when the library is loaded. */
extern void citus_support_install(void);

#endif
