/*
 * survey.h
 *	  Which codes each key of a base cuboid has, and which earlier keys it determines.
 *
 * It is taken from every cell, so it is exact, and holds for all cuboids of that base.
 */
#ifndef CUBOID_SURVEY_H
#define CUBOID_SURVEY_H

#include "base/spool.h"
#include "cubing/key_set.h"
#include "cubing/shape.h"
#include "storage/cell_block.h"

typedef struct SurveyedKey
{
	uint32 limit;  /* its codes are below this; 0 if they are too many to survey */
	uint32 values; /* how many of them occur */
	int shift;	   /* where a witness has its code; -1 for nowhere */
	int bits;

	/* By earlier key: the most of its codes that go with one of those; 0 unless it determines it.
	 */
	uint32 *widest;

	/* By code: the first keys of one cell that has it, packed; 0 if none has. */
	uint64 *witnesses;
} SurveyedKey;

typedef struct Survey
{
	int key_count;
	SurveyedKey keys[MAX_KEYS];
	const SlotLayout *layout;
	bool *slots_used; /* false if it is 0 in every cell */
} Survey;

typedef struct Surveyor Surveyor;

/* It goes with the current memory context. */
extern Surveyor *surveyor_create(const Shape *shape);

/* A block of the base cuboid, and all its cells. */
extern void surveyor_add(Surveyor *surveyor, const CellBlock *block, const Cells *cells);

/* Parks the survey.  There is none if some cell counts no rows, as in a correction. */
extern ParkedSpool surveyor_park(Surveyor *surveyor, FileSet *files);

/* NULL for none.  Without witnesses it is small, and still tells how large an array would be. */
extern Survey *survey_open(FileSet *files, ParkedSpool parked, const SlotLayout *layout,
						   bool with_witnesses);

/* The code of "other" that goes with a code of "key", which determines it. */
static inline uint32
survey_implied(const Survey *survey, int key, uint32 code, int other)
{
	const SurveyedKey *field = &survey->keys[other];

	Assert(field->shift >= 0 && survey->keys[key].witnesses[code] != 0);
	return survey->keys[key].witnesses[code] >> field->shift &
		   ((UINT64CONST(1) << field->bits) - 1);
}

#endif
