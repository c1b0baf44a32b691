/*
 * crew.h
 *	  Tasks that the building backend shares with parallel workers, if it gets any.
 *
 * A task is a struct without pointers, and takes its results in place; anything large is parked in
 * the set of files.  Workers only compute.  Whatever goes in a table is written by the leader.
 */
#ifndef CUBOID_CREW_H
#define CUBOID_CREW_H

#include "storage/dsm.h"
#include "storage/shm_toc.h"

#include "build/job.h"

/* What a task has to work with. */
typedef struct Workbench
{
	Job *job; /* NULL in a worker */
	const Model *model;
	FileSet *files;
	size_t memory;
} Workbench;

typedef struct TaskKind
{
	size_t size;
	void (*perform)(const Workbench *bench, void *task);
	const char *worker_main; /* the name of an exported function that calls crew_work() */
} TaskKind;

typedef struct Crew Crew;
typedef void WorkerMain(dsm_segment *segment, shm_toc *toc);

/* For crew_size(). */
#define TYPICAL_CELL_BYTES 16
#define TYPICAL_FACT_BYTES 32

/* How many workers to ask for, besides the leader, for tasks that read so many bytes in all. */
extern int crew_size(const Job *job, double bytes);

/* Each one's share of maintenance_work_mem. */
extern size_t crew_memory(int workers);

/* Tasks are begun in order.  Until the end the leader may insert rows, but not change the catalog.
 */
extern Crew *crew_start(Job *job, FileSet *files, const TaskKind *kind, void *tasks, int count,
						int workers);

/* Joins in, waits for the others, and puts the results in the tasks.  Returns how many others ran.
 */
extern int crew_finish(Crew *crew);

/* For the step's record; NULL for none. */
extern const char *crew_detail(int workers);

extern void crew_work(const TaskKind *kind, shm_toc *toc);

#endif
