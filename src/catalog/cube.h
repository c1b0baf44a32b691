/*
 * cube.h
 *	  The cubes of this database, cached in the backend with their models.
 */
#ifndef CUBOID_CUBE_H
#define CUBOID_CUBE_H

#include "model/model.h"

/* Leaves room in 63 bytes for the suffixes of its tables. */
#define MAX_CUBE_NAME 50

/* Lasts until the end of the transaction, even if the cache drops it. */
typedef struct Cube
{
	int64 id; /* never reused */
	char *name;
	Oid definition; /* the view; its owner is the cube's owner */
	Jsonb *options;
	Model *model;	 /* NULL if the definition no longer loads */
	char *fault;	 /* and then, why */
	uint64 identity; /* of the view's rule, the functions it calls and the model's format */
	char *dictionary_table;
} Cube;

/* False in nearly every query, and then very quick. */
extern bool relation_has_cubes(Oid fact);

/* Those whose fact table this is, by name.  A broken one is no error. */
extern List *cubes_of_fact(Oid fact);
extern List *cubes_all(void);

/* NULL if there is none. */
extern Cube *cube_by_id(int64 id);
extern Cube *cube_by_name(const char *name);

/* An error, which suggests the nearest name, unless it exists and the current user owns it. */
extern Cube *cube_require_owned(const char *name);

/* An error that gives the fault, if the cube is broken. */
extern const Model *cube_require_model(const Cube *cube);

/* Makes every backend load it again and plan queries on its fact table again, at commit. */
extern void cube_invalidate(const Cube *cube);

#endif
