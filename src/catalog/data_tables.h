/*
 * data_tables.h
 *	  The tables in cuboid_data.  They belong to the extension's owner, so no user can forge a
 *	  block, and the cube's owner may read them.
 */
#ifndef CUBOID_DATA_TABLES_H
#define CUBOID_DATA_TABLES_H

#include "utils/rel.h"

#include "catalog/cube.h"

/* The name in cuboid_data of the cube's relation with this suffix, such as "flat". */
extern char *data_relation_name(const char *cube, const char *suffix);
extern char *layer_table_name(const Cube *cube, int layer);

extern char *snapshot_tries_name(const char *cube, int source);

/* False if the cube has no snapshot of that source. */
extern bool snapshot_tables_drop(const char *cube, int source);

/* Opens the table for writing, after creating it if need be. */
extern Relation layer_table_for_build(const Cube *cube, int layer);

/* Opens a new, empty flat table in place of the last one.  The columns are TargetEntries. */
extern Relation flat_table_replace(const Cube *cube, List *columns);

/* Creates the dictionary table and the view of the cells if need be, and follows a new owner. */
extern void data_tables_prepare(const Cube *cube);

/* For a cube whose stored dimensions have changed. */
extern void cells_view_drop(const Cube *cube);

/* Drops whatever cuboid_data has under this cube's name, and its definition, if that is valid. */
extern void data_tables_drop(const char *cube, Oid definition, DropBehavior behavior);

#endif
