/*
 * fact_columns.h
 *	  A quick guess at which cubes cannot serve a level.
 */
#ifndef CUBOID_FACT_COLUMNS_H
#define CUBOID_FACT_COLUMNS_H

#include "nodes/parsenodes.h"

/*
 * Attribute numbers of the table that a cube must know to serve the level, unless folding removes
 * them.  It may leave some out, and gives none if the table is read more than once.
 */
extern Bitmapset *fact_columns_read(const Query *level, Oid fact);

#endif
