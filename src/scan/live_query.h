/*
 * live_query.h
 *	  The query that reads, from the sources, the rows which no usable segment has.
 */
#ifndef CUBOID_LIVE_QUERY_H
#define CUBOID_LIVE_QUERY_H

#include "nodes/plannodes.h"

#include "query/join_list.h"
#include "scan/coverage.h"

/* A SELECT of the given sources, as the model numbers and joins them, still to be installed. */
extern Query *sources_query(const Model *model, SourceSet sources, SourceSet inner, JoinList *join);

/* A filter on the scan's columns, as one on the sources. */
extern Expr *live_filter(const ScanRequest *request, const Expr *filter);

/*
 * Returns the "outputs" of the rows that pass the "filters", both in the model's terms.  NULL if
 * the filters exclude every live range.  *range_count is how many they leave.
 */
extern PlannedStmt *live_plan(const Model *model, const ScanRequest *request,
							  const Coverage *coverage, List *filters, List *outputs,
							  ParamListInfo parameters, int *range_count);

#endif
