/*
 * policies.h
 *	  A row security policy as a condition on the columns of a model's sources.
 *
 * A subquery that looks for a row's parent by the model's keys asks what the flat row knows:
 * whether that lookup matched, and what its columns are.
 */
#ifndef CUBOID_POLICIES_H
#define CUBOID_POLICIES_H

#include "model/model.h"
#include "query/semi_join.h"

typedef struct PolicyReading
{
	const Model *model;
	SourceSet parents;	/* the lookups that may replace a subquery */
	List *joined_under; /* by source, or NIL: the policies under which it is left-joined already */
	SourceSet used;		/* those that have */
	List *replaced;		/* those subqueries */
} PolicyReading;

/* True exactly where the policy is.  Both are in the model's terms, unless no parent is allowed. */
extern Expr *policy_simplify(PolicyReading *reading, Expr *policy);

/* The lookup that a condition of such a result asks to have matched, or FACT_SOURCE. */
extern int policy_required_parent(const Model *model, const Expr *condition);

#endif
