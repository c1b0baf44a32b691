/*
 * data_tables.h
 *	  The tables in cuboid_data.  They belong to the extension's owner, so no user can forge a
 *	  block, and the cube's owner may read them.
 */
#ifndef CUBOID_DATA_TABLES_H
#define CUBOID_DATA_TABLES_H

#include "utils/rel.h"

#include "catalog/cube.h"

extern char *layer_table_name(const Cube *cube, int layer);

/* Opens the table for writing, after creating it if need be. */
extern Relation layer_table_for_build(const Cube *cube, int layer);

#endif
