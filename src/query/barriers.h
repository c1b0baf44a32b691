/*
 * barriers.h
 *	  Security barrier views, once they are pulled up.
 *
 * A condition of such a view on one table becomes the last of that table's securityQuals, where
 * the planner protects it as well as the view did.  A view of several tables also hides rows by
 * its joins.  It is sealed: the level may be used only if one scan takes over all that the view
 * did.
 */
#ifndef CUBOID_BARRIERS_H
#define CUBOID_BARRIERS_H

#include "query/join_list.h"

/* Whether pulling up the view's query can help a cube of this table. */
extern bool barrier_is_worth_opening(const Query *view, Oid fact);

/* For the join tree of such a view, within the query that it was pulled up into. */
extern void barrier_open(Barriers *barriers, Query *query, Node *tree);

#endif
