/*
 * branch.h
 *	  Lookups that are read and encoded once, so that a fact needs only the number of its row.
 *
 * A branch is one lookup, its root, with all those that are joined through it.
 */
#ifndef CUBOID_BRANCH_H
#define CUBOID_BRANCH_H

#include "dictionary/extend.h"
#include "flat/key_index.h"
#include "utils/snapshot.h"

typedef struct BranchColumn
{
	int attribute;
	ValueTable *values; /* until the branch is read */
	ValueRun *run;		/* from then on */
	uint32 *codes;		/* by row; the numbers of the values, until the dictionary gives codes */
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

/*
 * The Branches that are worth reading for so many facts, within that much memory.  The keys of
 * their roots are unique.
 */
extern List *branches_read(const Model *model, double facts, size_t memory, Snapshot snapshot);

#endif
