/*
 * scan_estimate.h
 *	  The rows and the cost of an offer's scan.
 */
#ifndef CUBOID_SCAN_ESTIMATE_H
#define CUBOID_SCAN_ESTIMATE_H

#include "rewrite/offer.h"

/* Sets them in the offer, its path and that path's relation. */
extern void estimate_scan(Offer *offer);

#endif
