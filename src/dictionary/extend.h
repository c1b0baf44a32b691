/*
 * extend.h
 *	  Giving codes to the values that a build has seen, and forgetting those of dropped segments.
 */
#ifndef CUBOID_EXTEND_H
#define CUBOID_EXTEND_H

#include "nodes/pg_list.h"

#include "base/spool.h"
#include "dictionary/dictionary.h"
#include "dictionary/value_table.h"

/* The distinct values of some rows, sorted and out of memory. */
typedef struct ValueRun
{
	uint32 count;
	ParkedSpool values; /* ascending, each after its number */
	ParkedSpool codes;	/* each after its number */
} ValueRun;

/* The table is left as it is. */
extern ValueRun value_run_create(FileSet *files, const ValueTable *values);

/*
 * Stores the values of these runs that the dictionary lacks as new pieces, and returns the new
 * code limit.  The handle goes on describing the dictionary as it was.  A job may call it once for
 * each dictionary, and holds the cube's lock for jobs.
 */
extern uint32 dictionary_extend(const Dictionary *dictionary, FileSet *files, List *runs,
								int64 job);

/* After that, the code for each number of the run's ValueTable, and for 0. */
extern uint32 *value_run_codes(FileSet *files, const ValueRun *run);

/*
 * Deletes from a table all other generations, and the codes from the limits on, which are by
 * attribute.  Generation 0 is none.
 */
extern void dictionaries_trim(const char *table_name, int64 generation, const int64 *code_limits,
							  int count);

#endif
