/*
 * column_names.h
 *	  The column of a source that an option names, as "column" or as "alias.column".
 */
#ifndef CUBOID_COLUMN_NAMES_H
#define CUBOID_COLUMN_NAMES_H

#include "model/model.h"

/* The name without the source's alias, if it starts with that. */
extern const char *without_alias(const Source *source, const char *name);

/* NULL if this source has none. */
extern Var *source_column(const Model *model, int source, const char *name);

/* Of the source whose alias the name starts with, or else of the fact table. */
extern Var *find_source_column(const Model *model, const char *name);
extern Var *require_source_column(const Model *model, const char *name);

/* The reverse of that.  "own_name" is what the column is about to be called, or NULL. */
extern char *source_column_name(const Model *model, const Var *column, const char *own_name);

#endif
