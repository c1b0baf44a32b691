/*
 * codes.h
 *	  Giving codes to the few values of a fold.
 */
#ifndef CUBOID_CODES_H
#define CUBOID_CODES_H

#include "catalog/segment.h"
#include "dictionary/value_table.h"
#include "job/job.h"

/*
 * Returns, by attribute, the code of each number of its ValueTable, and extends the dictionaries
 * where they lack one.  "state" is a Segment of which only the dictionaries count, at first the
 * latest, and afterwards as they are then.
 */
extern uint32 **codes_assign(const Job *job, ValueTable *const *values, Segment *state);

#endif
