/*
 * column_change.h
 *	  The locks that ALTER TABLE needs before it drops a column or changes its type.
 */
#ifndef CUBOID_COLUMN_CHANGE_H
#define CUBOID_COLUMN_CHANGE_H

#include "nodes/parsenodes.h"

/*
 * Locks the table and its descendants as the statement will, and returns them.  No cube on them can
 * come or go after that.  NIL if the statement does neither, or is going to be refused.
 */
extern List *lock_for_column_change(AlterTableStmt *statement);

/* The Cubes that read a column of those tables with such a command, locked against builds. */
extern List *cubes_of_columns(const AlterTableStmt *statement, AlterTableType type, List *tables);

#endif
