/*
 * miss.h
 *	  Why a cube does not serve a query.
 */
#ifndef CUBOID_MISS_H
#define CUBOID_MISS_H

#include "catalog/cube.h"

typedef enum MissKind
{
	MISS_NONE,
	MISS_SWITCHED_OFF,
	MISS_DISABLED,
	MISS_BROKEN,
	MISS_DISTRIBUTED,
	MISS_CITUS_TABLE,
	MISS_NOT_GROUPED,
	MISS_OTHER_TABLE,
	MISS_VOLATILE,
	MISS_FORBIDDEN,
	MISS_CONSTANT_FAILS,
	MISS_LATERAL,
	MISS_ELEMENTS,
	MISS_FACT_HIDDEN,
	MISS_BARRIER,
	MISS_FENCE,
	MISS_LEAK,
	MISS_POLICY_FORM,
	MISS_PART_OF_TABLE,
	MISS_OPAQUE,
	MISS_FILTER,
	MISS_COLUMN,	/* the subject is a Var */
	MISS_GRAIN,		/* likewise */
	MISS_POLICY,	/* likewise, in the model's terms */
	MISS_ABSENT,	/* likewise: a column of the fact table, for which it was not even tried */
	MISS_AGGREGATE, /* the subject is an Aggref */
	MISS_GROUPING,
	MISS_NOT_BUILT,
	MISS_STALE,
	MISS_SPLIT,
	MISS_TERMS,
	MISS_OTHER_CUBE,
	MISS_COST
} MissKind;

/* From this one on, a build may change the verdict. */
#define FIRST_SEGMENT_MISS MISS_NOT_BUILT

typedef struct Miss
{
	MissKind kind;
	const Query *query;
	const Node *subject;
	bool is_nullable; /* the fact table is left-joined */
} Miss;

/* What became of one cube at one query level. */
typedef struct Verdict
{
	const Cube *cube;
	Miss miss;
	CuboidId cuboid; /* if there is no miss */
} Verdict;

/* Neither text repeats a constant of the query.  The hint may be NULL. */
extern void miss_describe(const Miss *miss, const Cube *cube, const char **reason,
						  const char **hint);

#endif
