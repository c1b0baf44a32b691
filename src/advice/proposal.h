/*
 * proposal.h
 *	  A cube that does not exist yet, gathered from queries.
 *
 * As in a model, a Var's varno is the number of its source plus one.
 */
#ifndef CUBOID_PROPOSAL_H
#define CUBOID_PROPOSAL_H

#include "model/model.h"

typedef struct ProposedSource
{
	Oid relid;
	List *keys; /* equalities, with this source on the right; NIL for the fact table */
} ProposedSource;

typedef struct Proposal
{
	List *sources;
	List *filter; /* ANDed */
	List *dimensions;
	List *aggregates;
} Proposal;

static inline Oid
source_table(const List *sources, int source)
{
	return ((ProposedSource *) list_nth(sources, source))->relid;
}

/*
 * Adds the sources that the list lacks, and returns the varno in it for each varno of "more".  NULL
 * for another fact table or for too many sources, and the list then stays as it was.
 */
extern int *sources_merge(List **sources, const List *more);

/* A copy with only these sources, which must be all that it reads. */
extern Proposal *proposal_trim(const Proposal *proposal, SourceSet sources);

/* The SELECT that defines it.  Its first outputs are the dimensions, in their order. */
extern char *proposal_query(const Proposal *proposal);

/* The name of a date or timestamp column of the fact table that the cube reads, or NULL. */
extern char *proposal_partition_column(const Proposal *proposal);

#endif
