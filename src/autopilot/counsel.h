/*
 * counsel.h
 *	  The cubes that recorded queries call for.
 *
 * Anybody may have run a query, and its cube will run as the owner of its table.  So each shape is
 * checked again here, against the catalogs as they now are, before anything of it is evaluated.
 */
#ifndef CUBOID_COUNSEL_H
#define CUBOID_COUNSEL_H

#include "advice/recommend.h"
#include "workload/slow_queries.h"

/* A shape that a cube may be made for. */
typedef struct Wish
{
	const SlowQuery *query;
	Oid owner; /* of the tables; or that one of their owners whose privileges all the others have */
	bool is_served;
} Wish;

/*
 * NULL if the shape no longer parses, if it needs what an automatic cube may not have, or if the
 * current user lacks the privileges of its owner.
 */
extern Wish *wish_of(const SlowQuery *query);

extern List *wishes_of_owner(List *wishes, Oid owner);

/* The zone in which most of their time was spent. */
extern const char *wishes_zone(List *wishes);

/* AdvisedCubes for the Wishes of one owner, who draws the samples. */
extern List *wishes_advise(List *wishes, int64 budget);

/* AdvisedCubes for all recorded queries of the current user's tables that have no cube. */
extern List *counsel_for_user(void);

/* Whether an automatic cube may have that model, and run as that role. */
extern bool may_be_automatic(const Model *model, Query *definition, Oid owner);

#endif
