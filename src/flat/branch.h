/*
 * branch.h
 *	  Lookups that are read and encoded once, so that a fact needs only the number of its row.
 *
 * A branch is one lookup, its root, with all those that are joined through it.
 */
#ifndef CUBOID_BRANCH_H
#define CUBOID_BRANCH_H

#include "flat/key_index.h"
#include "flat/scan_request.h"

typedef struct BranchColumn
{
	int attribute;

	/* While the branch is read. */
	ValueTable *values;
	uint32 *numbers; /* of the values, by row */

	Coding coding; /* from then on, but for its key */
} BranchColumn;

/* Row 0 stands for a fact that found none. */
typedef struct Branch
{
	int root;
	SourceSet sources;
	KeyIndex *index;
	uint32 row_count;
	SourceSet *unmatched; /* by row */
	int column_count;
	BranchColumn *columns;
} Branch;

/* The Branches that are worth reading for a scan.  The keys of their roots are unique. */
extern List *branches_read(const ScanRequest *request);

#endif
