/*
 * wanted.h
 *	  The part of the axis that a scan's filters allow.
 */
#ifndef CUBOID_WANTED_H
#define CUBOID_WANTED_H

#include "scan/question.h"

/*
 * Covers the position of every row that passes the filters, which are
 * the question's.  A cell of rows outside the range is turned away before any
 * filter that could fail on it or reveal it, so it does not matter whether that cell is stale.
 */
extern Range wanted_range(const Question *question);

#endif
