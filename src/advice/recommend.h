/*
 * recommend.h
 *	  Cubes for a list of queries, within a budget.
 */
#ifndef CUBOID_RECOMMEND_H
#define CUBOID_RECOMMEND_H

#include "advice/creation.h"
#include "advice/refusal.h"

#define DEFAULT_BUDGET (-1)

typedef struct WeightedQuery
{
	const char *text; /* passed over if it is NULL */
	double calls;
	double milliseconds; /* for one call as it was measured, or 0 to have it estimated */
} WeightedQuery;

typedef struct AdvisedCube
{
	Creation creation;
	Oid fact;
	List *queries;	   /* integers: the places in the list of those that it serves, ascending */
	double time_saved; /* milliseconds, over all their calls */
	double bytes;
} AdvisedCube;

typedef struct Advice
{
	List *cubes;
	List *refusals;
} Advice;

/*
 * For WeightedQueries, and a budget in bytes.  It reads samples of the tables as the current user,
 * under the active snapshot, and writes nothing.  A faulty query gets a refusal and raises no
 * error. Existing cubes count only for their names.  All its memory stays in the current context.
 */
extern Advice advise_cubes(const List *queries, int64 budget);

#endif
