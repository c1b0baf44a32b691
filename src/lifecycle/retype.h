/*
 * retype.h
 *	  Carrying cubes over ALTER COLUMN TYPE, which the server refuses under a view or a trigger.
 */
#ifndef CUBOID_RETYPE_H
#define CUBOID_RETYPE_H

#include "nodes/parsenodes.h"

/*
 * Turns the definitions that read a column whose type is to change back into text.  The tables are
 * those of lock_for_column_change().
 */
extern void retype_before(const AlterTableStmt *statement, List *tables);

/* Parses all such texts again, those that an earlier statement has left too. */
extern void retype_after(void);

#endif
