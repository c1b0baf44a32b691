/*
 * predicates.c
 *	  Predicate locks on marks that are yet to be made, for SERIALIZABLE.
 *
 * The server locks pages, and one page of the index of marks spans all the days of a cube.  So a
 * range is locked as a few aligned runs of 2^level positions, and a writer checks every run that
 * holds its position.  A run is named by the number of a page of cuboid.marks, which need not
 * exist.  Two runs with one name, or the server's promotion of many locks to one on the table, can
 * only add conflicts.
 */
#include "postgres.h"

#include "access/relation.h"
#include "port/pg_bitutils.h"
#include "storage/predicate.h"

#include "base/hash.h"
#include "freshness/predicates.h"

#define TOP_LEVEL 63

/* All positions from 0 or from a power of two on, which would otherwise take dozens of runs. */
#define LEVEL_TAIL (TOP_LEVEL + 1)
#define LEVEL_SOURCE (TOP_LEVEL + 2)

static BlockNumber
page_for(int64 store_id, int level, uint64 start)
{
	return digest_number(digest_number(store_id, level), start) % MaxBlockNumber;
}

void
predicate_lock_range(Relation marks, int64 store_id, Range range, Snapshot snapshot)
{
	/* Leaving out the NULLs alone would take a run of every level. */
	int64 start = range.start == NULL_RANGE.end ? NULL_POSITION : range.start;

	Assert(!range_is_empty(range));
	while (start < range.end)
	{
		if (range.end == END_POSITION && start >= 0 && (start & (start - 1)) == 0)
		{
			PredicateLockPage(marks, page_for(store_id, LEVEL_TAIL, start), snapshot);
			return;
		}

		int level = Min(start != 0 ? pg_rightmost_one_pos64(start) : TOP_LEVEL,
						pg_leftmost_one_pos64((uint64) range.end - start));

		PredicateLockPage(marks, page_for(store_id, level, start), snapshot);
		start = (int64) (start + (UINT64CONST(1) << level));
	}
}

static void
check_run(Relation marks, int64 store_id, int level, uint64 start)
{
	CheckForSerializableConflictIn(marks, NULL, page_for(store_id, level, start));
}

void
predicate_check_position(Relation marks, int64 store_id, int64 position)
{
	for (int level = 0; level <= TOP_LEVEL; level++)
		check_run(marks, store_id, level, (uint64) position >> level << level);
	for (uint64 start = 0; position >= 0 && start <= (uint64) position; start = Max(2 * start, 1))
		check_run(marks, store_id, LEVEL_TAIL, start);
}

void
predicate_lock_source(Relation marks, int64 store_id, int source, Snapshot snapshot)
{
	PredicateLockPage(marks, page_for(store_id, LEVEL_SOURCE, source), snapshot);
}

void
predicate_check_source(Relation marks, int64 store_id, int source)
{
	check_run(marks, store_id, LEVEL_SOURCE, source);
}

/* TRUNCATE and DROP conflict with a lock on any page, and no row is ever written to this one. */
void
predicate_lock_storage(Oid relid, Snapshot snapshot)
{
	Relation table = relation_open(relid, NoLock);

	PredicateLockPage(table, MaxBlockNumber, snapshot);
	relation_close(table, NoLock);
}
