/*
 * recorder.h
 *	  Timing the aggregate queries that no cube serves.
 */
#ifndef CUBOID_RECORDER_H
#define CUBOID_RECORDER_H

/* Defines the setting, and hooks into the executor, and into the planner outside the rewriter. */
extern void recorder_install(void);

#endif
