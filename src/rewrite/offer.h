/*
 * offer.h
 *	  A rewritten level's scan, as the planner sees it: a relation with one path.
 */
#ifndef CUBOID_OFFER_H
#define CUBOID_OFFER_H

#include "access/htup.h"

#include "rewrite/match.h"
#include "scan/coverage.h"

typedef struct Offer
{
	const Cube *cube;
	const Match *match;
	Coverage *coverage; /* as of planning */
	CuboidId cuboid;
	bool reads_rows; /* or members or values, which may be as many; known once it has a path */
} Offer;

/* For a match without a miss, which it may change to decode late. */
extern Offer *offer_create(const Cube *cube, Match *match, Snapshot snapshot);

/* MISS_NONE if enough of the cube is built and clean. */
extern MissKind offer_shortfall(const Offer *offer);

/* For choosing among cubes. */
extern Cost offer_rough_cost(const Offer *offer);

/* Whether the tables might be cheaper, so that their plan is worth making too. */
extern bool offer_may_lose(const Offer *offer);

/* A row of pg_statistic for a column of the relation, or NULL where the defaults will do. */
extern HeapTuple offer_statistics(const Offer *offer, AttrNumber number);

/* Replaces the relation's paths. */
extern void offer_add_path(Offer *offer, PlannerInfo *root, RelOptInfo *relation);

#endif
