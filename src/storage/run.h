/*
 * run.h
 *	  Blocks in a temporary file: flat rows, a spill, or a cuboid that children are built from.
 */
#ifndef CUBOID_RUN_H
#define CUBOID_RUN_H

#include "base/spool.h"
#include "storage/cell_block.h"

typedef struct Run
{
	FileSet *files; /* NULL for one that cannot be parked */
	int key_count;
	const SlotLayout *layout;
	int64 cell_count;
	Spool *payloads;
	Spool *states;		 /* made when a block first has some */
	BlockWriter *writer; /* until the run is first read */
	CellBlock *block;	 /* the one last read */
} Run;

/* A run that any process of the job can open. */
typedef struct ParkedRun
{
	int key_count;
	int64 cell_count;
	ParkedSpool payloads;
	ParkedSpool states;
} ParkedRun;

extern Run *run_create(FileSet *files, int key_count, const SlotLayout *layout);

/* For cells that will not be stored: it is larger, and faster to write. */
extern Run *run_create_scratch(FileSet *files, int key_count, const SlotLayout *layout);

/* A CellSink. */
extern void run_add(void *run, const Cells *cells);
extern void run_add_some(Run *run, const Cells *cells, int first, int count);

/* Instead of those: a block that has no seal. */
extern void run_add_block(Run *run, Bytes payload, Bytes states, int cell_count);

/* Ends the writing, and starts a reading. */
extern void run_rewind(Run *run);

/* These return false at the end.  What they read lasts until the next call. */
extern bool run_read_block(Run *run, Bytes *payload, Bytes *states);
extern bool run_read_cells(Run *run, const int *keys, CellBuffer *buffer);

/* Only after run_rewind() or run_open(). */
extern void run_close(Run *run);

/* Parking ends the writing, and closes it. */
extern ParkedRun run_park(Run *run);

/* Opens it for reading; it stays parked until it is discarded. */
extern Run *run_open(FileSet *files, ParkedRun parked, const SlotLayout *layout);
extern void run_discard(FileSet *files, ParkedRun parked);

/* One run that takes the place of both.  The first may be all zeros. */
extern ParkedRun run_concatenate(FileSet *files, ParkedRun first, ParkedRun second);

#endif
