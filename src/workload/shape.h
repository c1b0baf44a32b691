/*
 * shape.h
 *	  The text of a query, without anything in it that could be somebody's data.
 */
#ifndef CUBOID_SHAPE_H
#define CUBOID_SHAPE_H

#include "nodes/params.h"
#include "nodes/parsenodes.h"

/*
 * For a rewritten query, which it spoils.  Views are spelt out, values become typed parameters, and
 * outputs lose their names.  It reads the same under any search_path.  NULL unless it is harmless
 * then, as harmless.h has it.  The query's own parameters may be NULL.
 */
extern char *shape_text(Query *query, ParamListInfo parameters);

/* How many of its levels group the rows of tables.  Each needs a cube's scan of its own. */
extern int table_groupings(Query *query);

#endif
