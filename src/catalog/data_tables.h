/*
 * data_tables.h
 *	  The tables in cuboid_data.  They belong to the extension's owner, so no user can forge a
 *	  block, and the cube's owner may read them.
 */
#ifndef CUBOID_DATA_TABLES_H
#define CUBOID_DATA_TABLES_H

#include "utils/rel.h"

#include "catalog/cube.h"
#include "catalog/data_names.h"

/* False if the cube does not store that lookup. */
extern bool lookup_tables_drop(const char *cube, int source);

extern Relation layer_table_for_reading(const Store *store, int layer);

/* Opens the table for writing, after creating it if need be. */
extern Relation layer_table_for_build(const Store *store, int layer);

/* Opens a new, empty flat table in place of the last one.  The columns are TargetEntries. */
extern Relation flat_table_replace(const Cube *cube, List *columns);

/*
 * Creates the dictionary tables if need be, makes the view of the cells fit the model, and follows
 * a new owner.
 */
extern void data_tables_prepare(const Cube *cube);

/* For a cube whose stored dimensions have changed. */
extern void cells_view_drop(const Cube *cube);

/* Drops whatever cuboid_data has under this cube's name, and its definition, if that is valid. */
extern void data_tables_drop(const char *cube, Oid definition, DropBehavior behavior);

#endif
