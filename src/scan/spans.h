/*
 * spans.h
 *	  How much of each dictionary a stored part uses, for estimates.
 */
#ifndef CUBOID_SPANS_H
#define CUBOID_SPANS_H

#include "scan/coverage.h"

/*
 * By dimension, how many codes lie from its least to its greatest, or 0 if that is not known.  A
 * calendar has far more days than the facts do, and its dictionaries have them all.
 */
extern uint32 *code_spans(const Holdings *holdings, const StoredPart *part);

#endif
