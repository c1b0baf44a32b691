/*
 * job.h
 *	  One build or merge: its snapshot, its recorded steps and its progress.
 */
#ifndef CUBOID_JOB_H
#define CUBOID_JOB_H

#include "job/progress.h"
#include "catalog/segment.h"

typedef struct Job
{
	int64 id;
	const Store *store;
	Snapshot snapshot;	/* for the sources and the marks; it does not see the job's own writes */
	struct JobLog *log; /* NULL in a job that is one step of another */

	/* For the log. */
	int64 rows;
	int segments_added;
	int segments_dropped;
} Job;

/*
 * Until job_finish(), the snapshot is the active one, and the job has its own memory context.  The
 * caller holds cube_lock_for_jobs(), and keeps the snapshot registered and "kind" alive.
 */
extern Job *job_start(const Store *store, const char *kind, Snapshot snapshot);

/* Records the job, forgets the cube's oldest, frees the job's memory and returns its id. */
extern int64 job_finish(Job *job);

/* Ends a job that has done nothing, without a record. */
extern void job_discard(Job *job);

/* Deletes the records of a cube that is being dropped. */
extern void jobs_forget(int64 cube_id);

/*
 * Adds rows and time to the step of that name, which also names it in an error's context.  Steps do
 * not nest.  A detail that is not NULL replaces any earlier one.
 */
extern void job_step_begin(Job *job, Phase phase, const char *name);
extern void job_step_end(Job *job, int64 rows, const char *detail);

/* For cuboid.progress, and for a NOTICE now and then.  Cheap enough to call for each batch. */
extern void job_report_rows(Job *job, int64 done, int64 total);
extern void job_report_cuboids(Job *job, int layer, int done, int total);

extern void jobs_define_setting(void);

#endif
