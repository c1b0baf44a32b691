/*
 * leaf.h
 *	  A table that holds rows of a source: a partition, or the source itself.
 */
#ifndef CUBOID_LEAF_H
#define CUBOID_LEAF_H

#include "storage/itemptr.h"

#include "freshness/watch.h"
#include "model/ranges.h"

/* One for each of INSERT, UPDATE, DELETE and TRUNCATE. */
#define MAX_LEAF_TRIGGERS 4

typedef enum LeafStatus
{
	LEAF_UNINSPECTED,
	LEAF_WATCHED,
	LEAF_UNWATCHED, /* until a build mends its triggers, or its detachment ends */
	LEAF_OPAQUE		/* foreign, unlogged or inherited from */
} LeafStatus;

typedef struct Leaf
{
	Oid relid;
	List *parents; /* the partitioned tables between the source and it, from the top */
	Range range;   /* covers every position that its rows can have */
	bool is_detaching;
	bool is_outdated; /* what follows has to be read again */

	LeafStatus status;
	uint64 digest;
	int trigger_count;
	ItemPointerData triggers[MAX_LEAF_TRIGGERS]; /* in pg_trigger */
} Leaf;

/* Reads the status and what follows it from the catalogs.  The table need not be locked. */
extern void leaf_inspect(Leaf *leaf, const Watch *watch);

#endif
