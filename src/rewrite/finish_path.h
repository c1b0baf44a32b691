/*
 * finish_path.h
 *	  A scan that does its level's grouping too, and perhaps its sorting.
 */
#ifndef CUBOID_FINISH_PATH_H
#define CUBOID_FINISH_PATH_H

#include "rewrite/offer.h"

/*
 * For the GROUP BY or DISTINCT of a level whose only relation is the offer's scan.  Replaces the
 * paths of "grouped" if the scan is sure to give the same rows.
 */
extern void finish_path_add(Offer *offer, RelOptInfo *grouped, List *keys, List *having);

#endif
