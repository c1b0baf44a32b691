/*
 * offer.h
 *	  What a cube can do for a rewritten level, and at what cost.
 */
#ifndef CUBOID_OFFER_H
#define CUBOID_OFFER_H

#include "rewrite/selectivity.h"

typedef struct Offer
{
	const Cube *cube;
	const Match *match;
	Question question; /* as expected at planning */
	const Coverage *coverage;
	CuboidId cuboid;
	/* Known once it has a path. */
	PlannerInfo *root;
	Path *path;
	Cost stored_cost;
	Cost live_cost;
	bool reads_values; /* members or values, which may be as many as the rows */
} Offer;

#define outlook_of(offer) (&(Outlook){(offer)->match, (offer)->coverage, (offer)->root})

/* For a match without a miss, which it may change to decode late. */
extern Offer *offer_create(const Cube *cube, Match *match, Snapshot snapshot);

/* MISS_NONE if enough of the cube is built and clean. */
extern MissKind offer_shortfall(const Offer *offer);

/* The entries of the tables that its level joins to the scan. */
extern List *offer_tables_left(const Offer *offer);

/* For choosing among cubes. */
extern Cost offer_rough_cost(const Offer *offer);

/* Whether the tables might be cheaper, so that their plan is worth making too. */
extern bool offer_may_lose(const Offer *offer);

/* No plan of its level without cubes costs less, as far as the fact table's indexes tell. */
extern Cost offer_least_table_cost(const Offer *offer);

/* Whether it wants so few rows, by an indexed time, that no plan of the cube is worth making. */
extern bool offer_is_needless(const Offer *offer);

/* Whether so few of a table's rows are faster fetched than any cube is scanned. */
extern bool index_beats_cube(double rows, double table_rows);

#endif
