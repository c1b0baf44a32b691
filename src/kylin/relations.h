/*
 * relations.h
 *	  Finding the table that Kylin calls DATABASE.TABLE, in any letter case.
 */
#ifndef CUBOID_KYLIN_RELATIONS_H
#define CUBOID_KYLIN_RELATIONS_H

#define DEFAULT_DATABASE "default"

/* The default database is the search path, and any other is a schema.  Both names are folded. */
extern Oid kylin_relation(const char *database, const char *name);

#endif
