/*
 * selectivity.h
 *	  What the planner should expect of the values in a scan's columns.
 */
#ifndef CUBOID_SELECTIVITY_H
#define CUBOID_SELECTIVITY_H

#include "access/htup.h"

#include "rewrite/match.h"
#include "scan/coverage.h"

/* A rewritten level, and what its scan is expected to read. */
typedef struct Outlook
{
	const Match *match;
	const Coverage *coverage;
	PlannerInfo *root; /* NULL before the level is planned */
} Outlook;

extern double value_count(const Outlook *outlook, const ScanColumn *column);

/* The same for an attribute, at the price of reading a block even of a small cuboid. */
extern double close_value_count(const Outlook *outlook, int attribute);

/* The column that a condition of the level reads, if it reads no other of the scan's. */
extern const ScanColumn *only_column(const Outlook *outlook, const Expr *condition);

/* Of a dimension's values, the share that the condition lists; negative if it is no list. */
extern Selectivity listed_share(const Outlook *outlook, const Expr *condition);

/* Of the cells, those in the blocks that these conditions of the level leave to be read. */
extern Selectivity sought_share(const Outlook *outlook, List *conditions);

/* Whether the scan's statistics are the tables' own, and not just the numbers of values. */
extern bool has_table_statistics(const Outlook *outlook, const ScanColumn *column);

/* A row of pg_statistic for a column of the relation, or NULL where the defaults will do. */
extern HeapTuple scan_statistics(const Outlook *outlook, AttrNumber number);

/* A row of pg_statistic with this alone.  A negative number is a share of the rows. */
extern HeapTuple distinct_statistics(double values_apart);

#endif
