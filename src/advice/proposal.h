/*
 * proposal.h
 *	  A cube that does not exist yet, gathered from queries.
 *
 * As in a model, a Var's varno is the number of its source plus one.
 */
#ifndef CUBOID_PROPOSAL_H
#define CUBOID_PROPOSAL_H

#include "nodes/primnodes.h"

typedef struct ProposedSource
{
	Oid relid;
	List *keys; /* equalities, with this source on the right; NIL for the fact table */
} ProposedSource;

typedef struct Proposal
{
	List *sources;
	List *dimensions;
	List *aggregates;
} Proposal;

/* Shares what they have in common.  NULL for another fact table, or past the limits of a cube. */
extern Proposal *proposals_merge(const Proposal *a, const Proposal *b);

/* The SELECT that defines it. */
extern char *proposal_query(const Proposal *proposal);

/* The name of a date or timestamp column of the fact table that the cube reads, or NULL. */
extern char *proposal_partition_column(const Proposal *proposal);

#endif
