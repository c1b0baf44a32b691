/*
 * columns.h
 *	  Expressions over absorbed tables, as expressions over the scan's columns.
 */
#ifndef CUBOID_COLUMNS_H
#define CUBOID_COLUMNS_H

#include "rewrite/match.h"

/* Adds the column to the request unless it is there.  Its type is that of "like". */
extern Expr *scan_column(Match *match, ScanColumn column, const Expr *like);

/* A boolean, never null: whether this absorbed source gave a row. */
extern Expr *matched_column(Match *match, int source);

/* False if a left join to the scan would make its stored value null, but not the expression. */
extern bool can_be_stored(const Match *match, const Expr *expression);

/* For a prepared expression.  NULL, with the reason recorded, unless dimensions decide it. */
extern Expr *over_scan(Match *match, const Expr *expression);

/* The scan's place in the range table, for the columns added so far. */
extern RangeTblEntry *scan_entry(const Match *match);

#endif
