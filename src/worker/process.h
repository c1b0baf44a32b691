/*
 * process.h
 *	  What the launcher and the workers have in common as processes.
 */
#ifndef CUBOID_PROCESS_H
#define CUBOID_PROCESS_H

#include "datatype/timestamp.h"

#include "base/background.h"

#define MILLISECONDS(count) ((int64) (count) *1000)
#define SECONDS(count) ((int64) (count) *USECS_PER_SEC)
#define NEVER DT_NOEND

/* How often a process that has something under way looks around. */
#define TICK MILLISECONDS(100)

/* Sleeps until that time at the latest, and then attends to signals. */
extern void process_sleep(TimestampTz until);

#endif
