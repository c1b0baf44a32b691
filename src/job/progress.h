/*
 * progress.h
 *	  How far the running jobs are, for other connections to see.
 */
#ifndef CUBOID_PROGRESS_H
#define CUBOID_PROGRESS_H

#include "nodes/pg_list.h"

/* Kylin's four. */
typedef enum Phase
{
	PHASE_FLAT_TABLE = 1,
	PHASE_DICTIONARIES,
	PHASE_CUBOIDS,
	PHASE_PUBLISH
} Phase;

/* Every field is a progress parameter of the backend.  A total is 0 where it is not known. */
typedef struct Progress
{
	int64 cube;
	int64 job;
	int64 started;
	int64 phase;
	int64 layer;
	int64 cuboids_done;
	int64 cuboids_total;
	int64 rows_done;
	int64 rows_total;
} Progress;

typedef struct RunningJob
{
	int pid;
	Progress progress;
} RunningJob;

extern const char *phase_name(Phase phase);

/* NULL withdraws it. */
extern void progress_publish(const Progress *progress);

/* The RunningJobs of this database.  A transaction keeps its first view of them. */
extern List *progress_read(void);

#endif
