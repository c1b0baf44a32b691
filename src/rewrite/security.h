/*
 * security.h
 *	  The policies of the absorbed tables, and the barrier views around them.
 *
 * They become the securityQuals of the scan, so that the planner keeps them ahead of the reader's
 * own conditions.  Those of a left-joined lookup become its guard.  docs/security.md has what must
 * hold.
 */
#ifndef CUBOID_SECURITY_H
#define CUBOID_SECURITY_H

#include "nodes/pathnodes.h"

#include "rewrite/match.h"

/* For a left-joined lookup that has just been absorbed: true where the reader may see its row. */
extern Expr *lookup_visibility(Match *match, int relation);

/* Once the joins are absorbed.  Adds to *known what the policies say of every row that is read. */
extern bool absorb_policies(Match *match, List **known);

/* Once the level is translated: false, with the reason, if the scan could show a hidden row. */
extern bool scan_is_secure(Match *match);

/* Blames a policy for the miss, if that is of a column which one reads. */
extern void blame_policies(Match *match);

/* Moves the policies from the absorbed tables to the scan, which is the last of the range table. */
extern void install_policies(const Match *match);

/* The scan's conditions, as the planner hands them back. */
typedef struct ScanConditions
{
	List *policies;
	List *barriers;
	List *others;
} ScanConditions;

extern ScanConditions scan_conditions(const Match *match, List *restrictions);

#endif
