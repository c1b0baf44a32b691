/*
 * match.h
 *	  One attempt to answer one query level from one cube.
 *
 * The fact table and the lookups that the query joins as the model does are absorbed: one relation,
 * the scan, takes their place.  Other tables are joined to the scan's rows, each of which stands
 * for several source rows that agree in all that the query reads of them outside its aggregates.
 * Each aggregate is replaced by one that allows for that.
 */
#ifndef CUBOID_MATCH_H
#define CUBOID_MATCH_H

#include "query/join_list.h"
#include "rewrite/miss.h"
#include "scan/request.h"

typedef struct Match
{
	const Model *model;
	PlannerInfo *folder;
	Query *query;	/* a copy, which is rewritten in place */
	JoinList *join; /* what is not absorbed */

	Relids absorbed;
	int *numbers;			   /* by relation: its source plus one, if it is absorbed */
	Expr *guards[MAX_SOURCES]; /* what a left join's ON asks beyond the model's */
	Bitmapset *restricted;	   /* the fact table's columns that conditions lead to */

	int scan;		  /* the relation */
	bool is_nullable; /* it is left-joined, so one source row of NULLs may stand in for it */
	ScanRequest request;
	List *columns; /* a Var for each of the request's */

	List *time_uses; /* see times.h */

	/* See security.h. */
	List *policies;			  /* over the scan: the request's policies, and then its barriers */
	List *policy_columns;	  /* those that any policy reads, in the model's terms */
	List *policy_tables;	  /* Queries whose tables must be checked and locked, though not read */
	SourceSet hidden_lookups; /* left-joined ones that have a policy */
	SourceSet narrowed_lookups; /* left-joined, with conditions of the reader's beside the keys */

	Miss miss;
} Match;

/* Records the reason in place of any earlier one, and returns false. */
static inline bool
decline(Match *match, MissKind kind, const void *subject)
{
	Assert(kind != MISS_NONE &&
		   (subject != NULL) == (kind == MISS_COLUMN || kind == MISS_GRAIN ||
								 kind == MISS_AGGREGATE || kind == MISS_POLICY));
	match->miss = (Miss){kind, match->query, subject, match->is_nullable};
	return false;
}

/* A copy in the model's terms; NULL if it reads what is not absorbed, or has a subquery. */
extern Expr *in_model_terms(const Match *match, const Expr *expression);

/* Folds the expression, and makes a lookup's columns null where its guard fails. */
extern Expr *prepare_expression(const Match *match, const Expr *expression);

#endif
