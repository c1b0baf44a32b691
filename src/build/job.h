/*
 * job.h
 *	  One build or merge: its snapshot, its recorded steps and its progress.
 */
#ifndef CUBOID_JOB_H
#define CUBOID_JOB_H

#include "catalog/segment.h"

/* Kylin's four. */
typedef enum Phase
{
	PHASE_FLAT_TABLE = 1,
	PHASE_DICTIONARIES,
	PHASE_CUBOIDS,
	PHASE_PUBLISH
} Phase;

typedef struct Job
{
	int64 id;
	const Cube *cube;
	Snapshot snapshot; /* for the sources and the marks; it does not see the job's own writes */
	struct JobLog *log;
} Job;

/* Adds rows and time to the step of that name, which also names it in an error's context. */
extern void job_step_begin(Job *job, Phase phase, const char *name);
extern void job_step_end(Job *job, int64 rows, const char *detail);

/* For cuboid.progress, and for a NOTICE now and then.  Cheap enough to call for each batch. */
extern void job_report_rows(Job *job, int64 done, int64 total);
extern void job_report_cuboids(Job *job, int layer, int done, int total);

#endif
