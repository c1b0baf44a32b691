/*
 * dependencies.h
 *	  Reading pg_depend.
 */
#ifndef CUBOID_DEPENDENCIES_H
#define CUBOID_DEPENDENCIES_H

#include "catalog/pg_depend.h"
#include "nodes/pg_list.h"

/* Copies of the rows, as FormData_pg_depend, for the object and for its columns. */
extern List *dependencies_of(Oid catalog, Oid object);
extern List *dependencies_on(Oid catalog, Oid object);

/* What a view's query depends on.  NIL if there is no such view. */
extern List *view_dependencies(Oid view);

/* The view that a rule belongs to, or InvalidOid. */
extern Oid rule_relation(Oid rule);

#endif
