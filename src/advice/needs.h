/*
 * needs.h
 *	  What one query level needs of a cube.
 *
 * Expressions are in the terms of the need's sources.
 */
#ifndef CUBOID_NEEDS_H
#define CUBOID_NEEDS_H

#include "advice/proposal.h"

typedef enum ReadRole
{
	READ_RETURNED, /* the scan returns it: as a key, for a join or for an aggregate */
	READ_TESTED,   /* by a condition that the scan applies */
	READ_FILTERED  /* likewise, and the condition is in the need's filter */
} ReadRole;

/* Something that dimensions must give.  Which ones do so best depends on the data. */
typedef struct Read
{
	ReadRole role;
	List *columns; /* dimensions that serve it whatever its constants; NIL if only levels should */
	Expr *test;	   /* or else this one boolean, if it is not NULL */
	Expr *levels;  /* or else the levels of the time that this truncates, likewise */
} Read;

typedef struct Need
{
	int query; /* its place in the list, from 0 */
	double weight;
	double plan_cost; /* of its whole statement without cubes, or 0 if that is not known */
	List *sources;
	SourceSet joined; /* those that the level reads, once the list is shared with other needs */
	List *reads;
	List *aggregates;	  /* see measure_aggregate() */
	List *filter;		  /* conditions that the cube could have as its WHERE */
	int other_tests;	  /* how many more the scan applies */
	List *sought;		  /* columns of the fact table that are equated with one value */
	List *equated;		  /* columns that are equated with a value that is not known yet */
	List *others;		  /* OIDs of the tables that are joined to the cube's rows */
	int other_inputs;	  /* how many tables and subqueries are */
	int key_count;		  /* of its one grouping, if it joins nothing else; or 0 */
	double groups_wanted; /* by its LIMIT, or infinite */
} Need;

/*
 * A Need for each fact table of a level whose repeated rows do not matter, as in one that groups.
 * None if no cube could serve it.  See aggregate_pieces() for "frees_constants".
 */
extern List *level_needs(const Query *level, bool frees_constants);

/* A need's aggregate may be the first element of an array_agg(), and this is then that call. */
extern const Aggref *measure_aggregate(const Node *measure);

/* Adds a dimension that conditions read which the level does not show. */
extern void need_add_tested(Need *need, Expr *column);

/* The most general cube that serves it. */
extern Proposal *need_proposal(const Need *need);

/* Puts it in the terms of a longer list of sources, for what sources_merge() has returned. */
extern void need_renumber(Need *need, const int *numbers);

/* The dimension that stands for the levels of a timestamp or a timestamptz; else NULL. */
extern Expr *levels_serving(Expr *time, Expr *expression);

/* The time of such a dimension, and whether it goes down to the minute. */
extern Expr *levels_time(const Expr *levels);
extern bool levels_have_minutes(const Expr *levels);

#endif
