/*
 * launcher.h
 *	  The process that starts a worker for each database that has work.
 */
#ifndef CUBOID_LAUNCHER_H
#define CUBOID_LAUNCHER_H

/* Defines cuboid.auto_refresh and, while preloading, registers the launcher. */
extern void launcher_install(void);

#endif
