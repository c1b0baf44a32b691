/*
 * scan.h
 *	  Reading the sources into slices of flat rows.
 */
#ifndef CUBOID_FLAT_SCAN_H
#define CUBOID_FLAT_SCAN_H

#include "flat/scan_request.h"

typedef struct ScanResult
{
	int64 rows;
	ParkedSpool slices;	   /* a record for each */
	ParkedSpool orphans;   /* see orphans.h */
	ParkedSpool densities; /* see density.h; none without an axis */
} ScanResult;

/* Under the active snapshot.  The scan that starts at block 0 does what is done only once. */
extern ScanResult flat_scan(const ScanRequest *request);

#endif
