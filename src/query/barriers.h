/*
 * barriers.h
 *	  Security barrier views, once they are pulled up.
 *
 * A condition of such a view on one table becomes the last of that table's securityQuals, where
 * the planner protects it as well as the view did.  A view of several tables also hides rows by
 * its joins.  It is sealed: the level may be used only if one scan takes over all that the view
 * did.
 *
 * A WITH query that is read twice is a fence: it hides nothing, but no condition of its reader may
 * fail on a row that it drops.
 */
#ifndef CUBOID_BARRIERS_H
#define CUBOID_BARRIERS_H

#include "query/join_list.h"

/* Whether pulling up the view's query can help a cube of this table. */
extern bool barrier_is_worth_opening(const Query *view, Oid fact);

/* For the join tree of such a view, within the query that it was pulled up into. */
extern void barrier_open(Barriers *barriers, Query *query, Node *tree);

/* The same for a fence. */
extern void fence_open(Barriers *barriers, Node *tree);

/* "scanned" are the tables that one scan takes over. */
extern bool fences_hold(const JoinList *join, Relids scanned);

#endif
