/*
 * star.h
 *	  The fact tables of a query level, and their lookups.
 */
#ifndef CUBOID_STAR_H
#define CUBOID_STAR_H

#include "advice/proposal.h"
#include "query/join_list.h"

typedef struct Star
{
	List *sources; /* ProposedSources */
	Relids absorbed;
	int *numbers;	  /* by relation: its source plus one, if it is absorbed */
	Relids inner;	  /* those that no outer join makes null */
	List *conditions; /* of the level, but for the keys of the lookups */
	int64 pages;	  /* of the absorbed tables */
	List *others;	  /* OIDs of the level's tables that are in no star */
} Star;

/* For a level's reduced joins: the largest Star, and those of further fact tables. */
extern List *stars_find(const Query *query, const JoinList *join);

#endif
