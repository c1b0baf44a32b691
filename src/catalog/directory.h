/*
 * directory.h
 *	  The rows of cuboid.cube_catalog, cached in the backend.
 */
#ifndef CUBOID_DIRECTORY_H
#define CUBOID_DIRECTORY_H

#include "nodes/pg_list.h"
#include "utils/jsonb.h"

typedef struct Listing
{
	int64 id;
	char *name;
	Oid definition;
	Oid fact;
	Jsonb *options;
	bool is_automatic; /* the autopilot made it, and no person has changed it */
	bool is_adopted;   /* it came with a restored schema, and gives way to the restored row */
} Listing;

/*
 * The latest committed Listings and our own, by name; none without the extension.  They last until
 * the transaction ends.
 */
extern List *directory_read(void);

/* The one among them with this id, or NULL. */
extern const Listing *directory_find(int64 id);

/* Whether this database has the extension. */
extern bool directory_exists(void);

/* The definition of a cube, or InvalidOid if there is none.  It reads the table, not the cache. */
extern Oid directory_definition(int64 id);

/* Changes whenever what directory_read() returned may be out of date. */
extern uint64 directory_version(void);

/*
 * Whether it is listed, or an open transaction has listed it.  Writers must track their changes in
 * both cases, since triggers may be committed before their cube.
 */
extern bool cube_exists_or_is_coming(int64 id);

/* Whether neither is so, and nobody else is clearing up after it; from then on nobody will. */
extern bool claim_remains(int64 id);

/* Waits for other transactions that have called this for the name, in any letter case. */
extern void directory_lock_name(const char *name);

/*
 * These take effect at once, and elsewhere at commit.  The first keeps the id in the listing if it
 * has one that is free, and otherwise sets a new one.
 */
extern void directory_insert(Listing *listing);
extern void directory_update(const Listing *listing);
extern void directory_delete(int64 id);

/* The id and the stored options, as JSON, and back.  NULL for any other text. */
extern char *listing_to_text(const Listing *listing);
extern Listing *listing_from_text(const char *text);

/* Before rows are inserted in SQL, as by a restore: deletes the adopted ones. */
extern void directory_make_way(void);

/*
 * After a change made in SQL to this table or to the segments': stamps the rows that 0.1.0 wrote.
 * Rows that were inserted are not adopted, whatever they were in the dumped database.
 */
extern void directory_follow(Oid inserted_into);

#endif
