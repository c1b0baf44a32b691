/*
 * hash_index.h
 *	  From the hash of a value to the codes that may be its own.
 *
 * The index is a log-structured merge tree (O'Neil et al., 1996), as a List of Levels.  Each covers
 * the next range of codes, and is written whole by one job.  It holds no values, so whoever asks
 * must check the codes that it gives.
 */
#ifndef CUBOID_HASH_INDEX_H
#define CUBOID_HASH_INDEX_H

#include "nodes/pg_list.h"

#include "dictionary/rows.h"

/* The Levels that start below the limit, in the current memory context. */
extern List *hash_index_read(const RowAccess *access, uint32 code_limit);
extern bool hash_index_equal(List *levels, List *others);

/* The first code that it does not cover. */
extern uint32 hash_index_end(List *levels);

typedef bool (*CodeTest)(uint32 code, void *argument);

/* The code entered for this value that passes the test, or 0.  The test may use the page cache. */
extern uint32 hash_index_find(const RowAccess *access, List *levels, Bytes value, CodeTest test,
							  void *argument);

/* Reads every page, which raises an error for any damage. */
extern void hash_index_check(const RowAccess *access, List *levels);

#endif
