/*
 * holes.h
 *	  Ranges within a segment that are read from the sources, since their cells are in doubt.
 *
 * Cells can be left out only by the code of a dimension, so a hole is made of whole values of one
 * that tells where on the axis they lie: mostly a day.  Without such a dimension it is the whole
 * segment.
 */
#ifndef CUBOID_HOLES_H
#define CUBOID_HOLES_H

#include "catalog/segment.h"
#include "model/time_columns.h"
#include "scan/code_set.h"

typedef struct Locator
{
	const Axis *axis;
	int dimension; /* -1 if there is none */
	bool is_level;
	TimeLevel level;
	Dictionary dictionary;
} Locator;

/* "latest" is the segment whose dictionaries are in use. */
extern Locator locator_create(const Store *store, const Segment *latest, Snapshot snapshot);

/* The least hole that has a position, or the rows with a code of the locator's dimension. */
extern Range hole_at(Locator *locator, Range segment, int64 position);
extern Range hole_of_code(Locator *locator, Range segment, uint32 code);

/* The union of a set of ranges and of any others.  A Segment that would have many is one. */
extern List *holes_unite(List *set, List *more, List *segments);

/* The codes of the cells of a segment that lie in none of the holes, which do not cover it. */
extern CodeSet *codes_outside(Locator *locator, Range segment, List *holes);

#endif
