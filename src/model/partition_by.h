/*
 * partition_by.h
 *	  The column that a name in the option "partition_by" stands for.
 */
#ifndef CUBOID_PARTITION_BY_H
#define CUBOID_PARTITION_BY_H

#include "model/model.h"

/* An error if there is none. */
extern Var *partition_column(const Model *model, const char *name);

/* The name that stands for the same column once one of a source's is renamed; NULL if this does. */
extern char *partition_name_after(const Model *model, const char *name, Oid table, const char *from,
								  const char *to);

/*
 * With the table's alias before it, if it is the bare name of a lookup's column; else NULL.  Such a
 * name would change its meaning once another table got a column called so.
 */
extern char *partition_name_qualified(const Model *model, const char *name);

#endif
