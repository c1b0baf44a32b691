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

/* Keeps the Listing in that view's comment, which even a dump of the schema alone has. */
extern void cells_view_label(const Listing *listing);

/* For a cube whose stored dimensions have changed. */
extern void cells_view_drop(const Cube *cube);

/* That and the definition, for which the caller must list another. */
extern void cube_views_drop(const Cube *cube);

/* Whatever cuboid_data has under this cube's name, and its definition, if that exists. */
extern List *data_relids(const char *cube, Oid definition);

/* For a cube that this transaction has made. */
extern void data_tables_rename(const char *from, const char *to);

/* Drops the data_relids().  Like all that is dropped here, they go as disposal.h says. */
extern void data_tables_drop(const char *cube, Oid definition, DropBehavior behavior);

#endif
