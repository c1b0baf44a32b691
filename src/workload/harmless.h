/*
 * harmless.h
 *	  What one role's query may consist of, if another role is to work with it.
 */
#ifndef CUBOID_HARMLESS_H
#define CUBOID_HARMLESS_H

#include "nodes/parsenodes.h"

#include "model/model.h"

/*
 * Whether it is a SELECT of users' tables that calls only built-in functions, none of which has an
 * effect or reads a table.  Adds the tables' OIDs to the list.
 */
extern bool query_is_harmless(Query *query, List **tables);

/*
 * Whether its expressions are built in, and take any value of their columns.  Only
 * arithmetic may overflow.
 */
extern bool expressions_cannot_fail(Node *expressions);

/*
 * A table's owner can have code run by whoever plans a query of it.  Whether no owner of these, or
 * of their partitions, would gain a privilege if the role did.
 */
extern bool none_gains(List *tables, Oid role);

/* Whether an automatic cube with this model may run as the role. */
extern bool owner_suits(const Model *model, Oid owner);

#endif
