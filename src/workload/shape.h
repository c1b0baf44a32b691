/*
 * shape.h
 *	  The text of a query, without anything in it that could be somebody's data.
 */
#ifndef CUBOID_SHAPE_H
#define CUBOID_SHAPE_H

#include "nodes/parsenodes.h"

/*
 * For a rewritten query, which it spoils.  Views are spelt out, and values become typed
 * parameters.  It reads the same under any search_path.  NULL unless it is harmless then, as
 * harmless.h has it.
 */
extern char *shape_text(Query *query);

#endif
