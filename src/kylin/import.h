/*
 * import.h
 *	  Apache Kylin's model and cube descriptors, as the arguments of cube_create.
 */
#ifndef CUBOID_IMPORT_H
#define CUBOID_IMPORT_H

#include "nodes/pg_list.h"
#include "utils/jsonb.h"

typedef struct KylinCube
{
	char *name; /* may be NULL */
	char *query;
	Jsonb *options;
	List *notes; /* a message for each thing that is ignored or changed */
} KylinCube;

/* "cube" is the index plan for a model of Kylin 5, and may then be NULL.  "schema" is that of the
 * sketch aggregates. */
extern KylinCube kylin_translate(Jsonb *model, Jsonb *cube, const char *schema);

#endif
