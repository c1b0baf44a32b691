/*
 * indexes.h
 *	  The indexes by which changes are followed.
 */
#ifndef CUBOID_INDEXES_H
#define CUBOID_INDEXES_H

#include "catalog/cube.h"

/* InvalidAttrNumber for an expression. */
extern AttrNumber index_leading_column(Oid index);

/* Whether an index starts with this column of a source.  The source must be locked. */
extern bool leads_an_index(const Model *model, const Var *column);

/* The same, or the table is so small that it needs none. */
extern bool is_quickly_found(const Model *model, const Var *column);

/* Gives a NOTICE with the statements that would make changes cheap, if any are missing. */
extern void advise_indexes(const Cube *cube);

#endif
