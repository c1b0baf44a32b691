/*
 * parallel.h
 *	  Tasks that the building backend shares with parallel workers, if it gets any.
 *
 * A task is a struct without pointers, and takes its results in place; anything large is parked in
 * the set of files.  Workers only compute.  Whatever goes in a table is written by the leader.
 */
#ifndef CUBOID_PARALLEL_H
#define CUBOID_PARALLEL_H

#include "storage/dsm.h"
#include "storage/shm_toc.h"

#include "job/job.h"

/* What a task has to work with. */
typedef struct TaskContext
{
	Job *job; /* NULL in a worker */
	const Model *model;
	FileSet *files;
	size_t memory;
} TaskContext;

typedef struct TaskKind
{
	size_t size;
	void (*perform)(const TaskContext *worker, void *task);
	const char *worker_main; /* the name of an exported function that calls parallel_tasks_work() */
} TaskKind;

typedef struct ParallelTasks ParallelTasks;
typedef void WorkerMain(dsm_segment *segment, shm_toc *toc);

/* For parallel_worker_count(). */
#define TYPICAL_CELL_BYTES 16
#define TYPICAL_FACT_BYTES 32

/* How many workers to ask for, besides the leader, for tasks that read so many bytes in all. */
extern int parallel_worker_count(const Job *job, double bytes);

/* Each one's share of maintenance_work_mem. */
extern size_t parallel_memory_share(int workers);

/*
 * Tasks are begun in order, and stay in place until the end.  Till then the leader may insert rows,
 * but not change the catalog.
 */
extern ParallelTasks *parallel_tasks_start(Job *job, FileSet *files, const TaskKind *kind,
										   void *tasks, int count, int workers);

/* Joins in, waits, and puts the results in the tasks.  Returns how many workers ran. */
extern int parallel_tasks_finish(ParallelTasks *running);

/* For the step's record; NULL for none. */
extern const char *parallel_step_detail(int workers);

/* All that a worker's main function does. */
extern void parallel_tasks_work(const TaskKind *kind, shm_toc *toc);

#endif
