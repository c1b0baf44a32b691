/*
 * recode.h
 *	  From the numbers in slices to the codes of the cube's dictionaries.
 */
#ifndef CUBOID_RECODE_H
#define CUBOID_RECODE_H

#include "flat/slice.h"
#include "cubing/share.h"

typedef struct RecodeRequest
{
	const Model *model;
	FileSet *files;
	ParkedSpool slices; /* a record for each, after its values were given codes */
	const Range *ranges;
	int range_count;
	const int64 *key_order;

	/* If there is one, only its rows are recoded.  So many first keys decide which those are. */
	Share *share;
	int deciding_keys;
} RecodeRequest;

/*
 * Sends the rows, or just their sample.  Their keys are the number of their range, and then
 * those of a base cuboid in that key order.
 */
extern void flat_recode(const RecodeRequest *request, bool is_sample, CellSink sink,
						void *receiver);

#endif
