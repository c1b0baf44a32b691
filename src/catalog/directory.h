/*
 * directory.h
 *	  The rows of cuboid.cube_catalog, cached in the backend.
 */
#ifndef CUBOID_DIRECTORY_H
#define CUBOID_DIRECTORY_H

#include "utils/jsonb.h"

typedef struct Listing
{
	int64 id;
	char *name;
	Oid definition;
	Oid fact;
	Jsonb *options;
} Listing;

/*
 * The latest committed Listings and our own, by name; none without the extension.  They last until
 * the transaction ends.
 */
extern List *directory_read(void);

/* The definition of a cube, or InvalidOid if there is none.  It reads the table, not the cache. */
extern Oid directory_definition(int64 id);

/* Changes whenever what directory_read() returned may be out of date. */
extern uint64 directory_version(void);

/* These take effect at once, and elsewhere at commit.  The first sets listing->id. */
extern void directory_insert(Listing *listing);
extern void directory_update(const Listing *listing);
extern void directory_delete(int64 id);

/* Follows a change made in SQL, such as a restore: stamps the rows that 0.1.0 wrote. */
extern void directory_adopt(void);

#endif
