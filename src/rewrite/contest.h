/*
 * contest.h
 *	  A statement's plan with cubes, against its plan without.
 */
#ifndef CUBOID_CONTEST_H
#define CUBOID_CONTEST_H

#include "rewrite/levels.h"

/* Whether it is expected to run in about the time that it takes to plan a scan of a cube. */
extern bool plan_is_quick(const PlannedStmt *plan);

/* Whether the tables' own plan is worth making too. */
extern bool cubes_may_lose(const Planning *planning, const PlannedStmt *with_cubes);

extern bool cubes_win(const Planning *planning, const PlannedStmt *with_cubes,
					  const PlannedStmt *plain);

#endif
