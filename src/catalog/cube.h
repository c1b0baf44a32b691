/*
 * cube.h
 *	  The cubes of this database, cached in the backend with their models.
 */
#ifndef CUBOID_CUBE_H
#define CUBOID_CUBE_H

#include "catalog/directory.h"
#include "model/model.h"

/* Leaves room in 63 bytes for the suffixes of its tables. */
#define MAX_CUBE_NAME 50

/*
 * The segments and dictionaries of one model: the cube's own, or that of a stored lookup.  Both are
 * built, watched, verified and dumped alike.
 */
typedef struct Store
{
	int64 id; /* of its segments and marks: the cube's, with the lookup's number in the top byte */
	const struct Cube *cube;
	int lookup;	  /* FACT_SOURCE for the cube's own */
	Model *model; /* NULL in a broken cube */
	uint64
		identity; /* of the view's rule, its functions, collations and settings, and the format */
	char *dictionary_table;
	struct HTAB **segments;		 /* where segments_read() keeps those it has parsed */
	struct SegmentIndex **index; /* where segment_index_open() keeps their list */
	struct Timeline **timelines; /* by dimension: where scans keep those of its levels */
	struct Lookup **loaded;		 /* where scans keep a stored lookup once they have read it */
} Store;

#define LOOKUP_SHIFT 56
#define lookup_store_id(cube_id, source) ((cube_id) | (int64) (source) << LOOKUP_SHIFT)
#define store_cube_id(id) ((id) & ((INT64CONST(1) << LOOKUP_SHIFT) - 1))

/* Lasts until the end of the transaction, even if the cache drops it. */
typedef struct Cube
{
	int64 id; /* never reused */
	char *name;
	Oid definition; /* the view; its owner is the cube's owner */
	Oid owner;		/* invalid if the view is gone */
	Oid fact;		/* as the catalog has it */
	Jsonb *options;
	bool is_automatic; /* these two as in its Listing */
	bool is_adopted;
	Model *model;		   /* NULL if the definition no longer loads */
	char *fault;		   /* and then, why */
	bool distributed;	   /* it stores nothing, and has a cube on each shard of its fact table */
	MemoryContext context; /* holds all of this */
	Store *store;
	List *lookups;				   /* the Stores of its stored lookups */
	const char *followed_settings; /* their names, or NULL: see settings.h */
} Cube;

static inline Listing
cube_listing(const Cube *cube)
{
	return (Listing){cube->id,		cube->name,			cube->definition, cube->fact,
					 cube->options, cube->is_automatic, cube->is_adopted};
}

/* The cube's own Store, and then those of its lookups, in a new list. */
extern List *cube_stores(const Cube *cube);

/* A logged row is one flat row, which a fact with elements is not.  Other stores go by marks. */
static inline bool
store_is_logged(const Store *store)
{
	return store->lookup == FACT_SOURCE && store->model->elements == NULL;
}

/* NULL if the cube does not store that lookup. */
extern Store *cube_lookup_store(const Cube *cube, int source);

/* NULL if there is none. */
extern Store *store_by_id(int64 id);

/* Whether news has come that it must be loaded again.  It stays usable all the same. */
extern bool cube_is_outdated(const Cube *cube);

/* Decides Cube.distributed, or breaks the cube by an error. */
extern bool (*distribution_hook)(const Model *model);

/* False in nearly every query, and then very quick. */
extern bool relation_has_cubes(Oid fact);

/*
 * Those whose fact table this is, by name.  A broken one is no error.  One that cannot be
 * loaded without waiting is left out.
 */
extern List *cubes_of_fact(Oid fact);
extern List *cubes_all(void);

/* Those that could be on this table, to judge by the names of the columns that they read. */
extern List *cubes_of_like_tables(Oid relid);

/* NULL if there is none. */
extern Cube *cube_by_id(int64 id);
extern Cube *cube_by_name(const char *name);

/* NULL also if it cannot be loaded without waiting for a lock. */
extern Cube *cube_without_waiting(int64 id);

/* One whose definition was dropped from under it, or NULL. */
extern Cube *cube_orphaned(void);

/* An error, which suggests the nearest name, unless it exists and the current user owns it. */
extern Cube *cube_require_owned(const char *name);
extern Cube *cube_require(const char *name);

/* Whether the current user may see figures about its data, such as ranges and row counts. */
extern bool cube_may_inspect(const Cube *cube);

/* An error that gives the fault, if the cube is broken. */
extern const Model *cube_require_model(const Cube *cube);

/* Notes that a query is reading the cube's tables, until the current memory context goes. */
extern void cube_hold(const Cube *cube);

/* An error if a query of this connection holds the cube.  "action" is a verb, for the message. */
extern void cube_require_unheld(const Cube *cube, const char *action);

/* Makes every backend load it again and plan queries on its fact table again, at commit. */
extern void cube_invalidate(const Cube *cube);

/* For a change of segments alone: spares the plans that do not depend on the cube's definition. */
extern void cube_invalidate_segments(const Cube *cube);

#endif
