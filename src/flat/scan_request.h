/*
 * scan_request.h
 *	  Which of the sources' rows a scan reads, and with what means.
 */
#ifndef CUBOID_FLAT_SCAN_REQUEST_H
#define CUBOID_FLAT_SCAN_REQUEST_H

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

#endif
