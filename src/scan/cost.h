/*
 * cost.h
 *	  What reading the parts of an answer costs, in the planner's units.
 */
#ifndef CUBOID_COST_H
#define CUBOID_COST_H

#include "scan/coverage.h"

/* "sought" is the share of the cells that lie in blocks which the filters do not skip. */
extern Cost stored_cost(const Coverage *coverage, Selectivity sought);

/* A guess that needs no plan. */
extern Cost rough_live_cost(const Coverage *coverage);

/* By the plans of the live queries, for rows of so many columns.  0 if there are none. */
extern Cost live_cost(const Question *question, const Coverage *coverage, int columns);

/* Of the logged changes, and of what removed rows leave in doubt.  The others take it from the
 * Coverage. */
extern Cost change_cost(const Question *question, const Coverage *coverage);

#endif
