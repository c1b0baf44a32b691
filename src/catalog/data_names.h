/*
 * data_names.h
 *	  The names of a cube's relations in cuboid_data.
 */
#ifndef CUBOID_DATA_NAMES_H
#define CUBOID_DATA_NAMES_H

#define DEFINITION_SUFFIX "definition"
#define CELLS_SUFFIX "cells"

/* Such as that with the suffix "flat".  Like the names below, it is unquoted and has no schema. */
extern char *data_relation_name(const char *cube, const char *suffix);

/* "lookup" is 0 for the cube's own tables.  A stored lookup has one layer. */
extern char *layer_table_name(const char *cube, int lookup, int layer);
extern char *dictionary_table_name(const char *cube, int lookup);

/* The table that the cube's readers lock, as disposal.h explains; or InvalidOid. */
extern Oid readers_relid(const char *cube);

#endif
