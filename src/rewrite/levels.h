/*
 * levels.h
 *	  Giving each level of a statement to the cube that serves it best.
 */
#ifndef CUBOID_LEVELS_H
#define CUBOID_LEVELS_H

#include "nodes/params.h"

#include "rewrite/offer.h"

/* Followed by the offer's number.  A trigger's transition table has a relid, and ours has none. */
#define SCAN_NAME "cuboid scan "

/* A smaller table is joined as it is, though it has a cube. */
#define MIN_SECOND_FACT_ROWS 10000

/* Each split copies the level once for each arm. */
#define MAX_SPLITS 2

typedef struct Planning
{
	const char *text;
	int options;
	ParamListInfo parameters;
	PlannerInfo *folder;
	bool is_for_citus;
	bool may_start_over;

	/* The settings. */
	bool is_off;
	bool allows_stale;
	bool is_forced;

	List *offers;
	List *verdicts;
	bool is_doubtful; /* a level was served in a way that may well cost more than the tables */
} Planning;

/* In place: those that group, and then those of which only the distinct rows matter. */
extern void rewrite_levels(Planning *planning, Query *statement);

extern Verdict *add_verdict(Planning *planning, const Cube *cube, MissKind kind);

/* Replaces the level by the offer's. */
extern void accept_offer(Planning *planning, Query *level, Offer *offer);

#endif
