/*
 * scan.h
 *	  Reading the sources into slices of flat rows.
 */
#ifndef CUBOID_FLAT_SCAN_H
#define CUBOID_FLAT_SCAN_H

#include "flat/flat_query.h"
#include "flat/slice.h"

typedef void (*RowProgress)(void *argument, int64 rows);

typedef struct ScanRequest
{
	const Model *model;
	const Range *ranges;
	int range_count;

	/* The blocks to read, of the fact table or of each partition.  The end may be invalid. */
	BlockNumber first_block;
	BlockNumber end_block;

	double expected_rows;
	FileSet *files;
	size_t memory;
	RowProgress progress;
	void *argument;
} ScanRequest;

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
