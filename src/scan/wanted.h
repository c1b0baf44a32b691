/*
 * wanted.h
 *	  The part of the axis that a scan's filters allow.
 */
#ifndef CUBOID_WANTED_H
#define CUBOID_WANTED_H

#include "scan/request.h"

/* Gives the value of an expression that reads no column, or returns false if it is not known. */
typedef bool (*Evaluator)(Expr *expression, void *argument, Datum *value, bool *isnull);

/*
 * Covers the position of every row that passes the filters, which are in the scan's terms and in
 * the order that it applies them.  A cell of rows outside the range is turned away before any
 * filter that could fail on it or reveal it, so it does not matter whether that cell is stale.
 */
extern Range wanted_range(const Model *model, const ScanRequest *request, List *filters,
						  Evaluator evaluate, void *argument);

#endif
