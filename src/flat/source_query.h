/*
 * source_query.h
 *	  Reading some of a model's sources through the executor, as the current user.
 *
 * The first of the sources is left-joined to the others.  If it is a lookup, its filter applies.
 * Expressions are given as the model has them.
 */
#ifndef CUBOID_SOURCE_QUERY_H
#define CUBOID_SOURCE_QUERY_H

#include "nodes/plannodes.h"
#include "utils/snapshot.h"

#include "model/model.h"

typedef struct SourceQuery SourceQuery;

/* Returns false to stop.  It runs in a memory context that is reset after each row. */
typedef bool (*RowSink)(void *receiver, const Datum *values, const bool *nulls);

extern SourceQuery *source_query_create(const Model *model, SourceSet sources);
extern void source_query_require(SourceQuery *query, const Expr *condition);

/* Requires that the fact lie in one of the ranges. */
extern void source_query_within(SourceQuery *query, const Range *ranges, int count);

/* Reads only that share of the first source, which must be a table; the same rows each time. */
extern void source_query_sample(SourceQuery *query, double share);

/* These return positions among the values of a row. */
extern int source_query_column(SourceQuery *query, const Expr *expression);
extern int *source_query_columns(SourceQuery *query, List *expressions);

/* A column that is null exactly where a lookup found no row. */
extern int source_query_match(SourceQuery *query, int source);

/* Leaves only one row for each set of values that occurs more than once. */
extern void source_query_keep_repeats(SourceQuery *query);

/* The planner's estimate.  Nothing can be added to the query after this. */
extern double source_query_rows(SourceQuery *query);
extern void source_query_run(SourceQuery *query, Snapshot snapshot, RowSink sink, void *receiver);

#endif
