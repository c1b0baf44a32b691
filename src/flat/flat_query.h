/*
 * flat_query.h
 *	  Which rows of the fact table to read.
 */
#ifndef CUBOID_FLAT_QUERY_H
#define CUBOID_FLAT_QUERY_H

#include "storage/block.h"

#include "flat/source_query.h"

/* A query for the flat rows of the ranges, which joins only the given sources. */
extern SourceQuery *flat_query(const Model *model, SourceSet sources, const Range *ranges,
							   int count);

/* Keeps to some blocks of the fact table, or of each partition.  The end may be invalid. */
extern void flat_query_limit(SourceQuery *query, BlockNumber first, BlockNumber end);

/* The planner's estimate of the flat rows of the ranges. */
extern double flat_expected_rows(const Model *model, const Range *ranges, int count);

/* The blocks of the fact table, or of its largest partition; 0 if scans cannot share them. */
extern BlockNumber flat_shareable_blocks(const Model *model);

#endif
