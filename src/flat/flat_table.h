/*
 * flat_table.h
 *	  The flat rows of some ranges, encoded and out of memory.
 *
 * A flat row is a cell of one row.  It does not hold the values of a Branch, only the number of
 * the branch's row.  Its other values are numbered as they come, and a new slice starts whenever
 * they fill their share of memory.  The dictionaries then say what code each number stands for.
 */
#ifndef CUBOID_FLAT_TABLE_H
#define CUBOID_FLAT_TABLE_H

#include "flat/branch.h"
#include "flat/density.h"
#include "flat/orphans.h"

/* The keys of a flat row.  One for each branch follows, and one for each other attribute. */
enum
{
	FLAT_UNMATCHED,
	FLAT_POSITION_HIGH,
	FLAT_POSITION_LOW,
	FLAT_FIXED_KEYS
};

typedef struct Slice
{
	Run *rows;
	ValueRun **values; /* by attribute; NULL for those of a branch */
} Slice;

typedef struct FlatTable
{
	MemoryContext context;
	const Cube *cube;
	Snapshot snapshot;

	int64 rows;
	List *branches;
	List *slices;
	int key_count;
	int *attribute_keys; /* by attribute, the key that leads to its code */
	Orphans *orphans;
	int density_count;
	Density *densities;

	/* The dictionaries, once they are extended. */
	int64 generation;
	int64 version;
	int64 *code_limits;
} FlatTable;

typedef void (*RowProgress)(void *argument, int64 done, int64 total);

/* Reads the sources.  The table lives in a memory context of its own. */
extern FlatTable *flat_table_scan(const Cube *cube, Snapshot snapshot, const Range *ranges,
								  int count, RowProgress progress, void *argument);

/* A query for the flat rows of the ranges, which joins only the given sources. */
extern SourceQuery *flat_query(const Model *model, SourceSet sources, const Range *ranges,
							   int count);

/*
 * Adds the new values to the dictionaries of "latest", or to a new generation if that is NULL.
 * Returns how many there were.
 */
extern int64 flat_table_encode(FlatTable *flat, const Segment *latest, int64 job);

/*
 * Sends the rows with their codes, once.  Their keys are the number of their range, and then those
 * of a base cuboid in that key order.
 */
extern void flat_table_send(FlatTable *flat, const Range *ranges, int count, const int64 *key_order,
							CellSink sink, void *receiver);

/* Replaces cuboid_data.<cube>_flat with a plain table of those rows. */
extern void flat_table_keep(const Cube *cube, Snapshot snapshot, const Range *ranges, int count);

#endif
