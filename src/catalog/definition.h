/*
 * definition.h
 *	  A cube's definition, which is kept as a view.
 */
#ifndef CUBOID_DEFINITION_H
#define CUBOID_DEFINITION_H

#include "nodes/parsenodes.h"

#include "catalog/settings.h"

/* What a definition leads to, through views as well. */
typedef struct Dependencies
{
	bool no_wait; /* a relation that cannot be locked at once is an error */
	List *relations;
	List *functions; /* those that are not built in */
	List *row_types; /* the relations that describe composite types */
	uint64 version;	 /* changes when a view, a function or a composite type does */
	FollowedSettings settings;
} Dependencies;

/* Analyzes one SELECT as the current user, and gives every output column a name of its own. */
extern Query *definition_parse(const char *sql);

/* Creates the view. */
extern Oid definition_store(const char *cube, const Query *definition, Oid owner);

/*
 * A definition that does not fit the present types of its columns.  It is kept in a view of these
 * two constants, which depends on the fact table and on none of its columns.
 */
typedef struct Unparsed
{
	char *sql;
	char *reason;
} Unparsed;

extern Query *definition_for_unparsed(Unparsed unparsed, Oid fact);

/* NULL for an ordinary definition. */
extern Unparsed *definition_unparsed(const Query *definition);

/* The query of the view alone.  It locks no source. */
extern Query *definition_read(Oid view);

/* Locks each relation, and lists it before reading it, so that no invalidation can be missed. */
extern Query *definition_load(Oid view, Dependencies *dependencies);

/* Adds what folding the definition's expressions has brought to light. */
extern void dependencies_add_folded(Dependencies *dependencies, List *expressions);

#endif
