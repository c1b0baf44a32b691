/*
 * live_query.h
 *	  The queries that read the live parts from the sources.
 */
#ifndef CUBOID_LIVE_QUERY_H
#define CUBOID_LIVE_QUERY_H

#include "nodes/params.h"
#include "nodes/plannodes.h"

#include "query/join_list.h"
#include "scan/coverage.h"

/* A SELECT of the given sources, as the model numbers and joins them, still to be installed. */
extern Query *sources_query(const Model *model, SourceSet sources, SourceSet inner, JoinList *join);

/* What a source row must meet beside the policies, in the order to test it. */
extern List *source_conditions(const Question *question);

typedef struct LiveQuery
{
	const Cube *cube;
	SourceSet sources;
	SourceSet inner;
	List *on; /* for each source, a list */
	List *where;
	ParamListInfo parameters;
	int size_class;	 /* queries that differ in their parameters alone share a plan within one */
	int range_count; /* of the axis */
} LiveQuery;

/* One for each live part that the filters do not exclude. */
extern List *live_queries(const Question *question, const Coverage *coverage);

/* Leaves out the rows of one partition of the fact table. */
extern void live_query_exclude(LiveQuery *query, Oid partition);

/* Locks the plan's tables.  The outputs are in the model's terms. */
extern PlannedStmt *live_query_plan(const LiveQuery *query, List *outputs);
extern Cost live_query_cost(const LiveQuery *query, double *rows);

#endif
