/*
 * recode.h
 *	  From the numbers in slices to the codes of the cube's dictionaries.
 */
#ifndef CUBOID_RECODE_H
#define CUBOID_RECODE_H

#include "flat/slice.h"

typedef struct RecodeRequest
{
	const Model *model;
	FileSet *files;
	ParkedSpool slices; /* a record for each, after its values were given codes */
	const Range *ranges;
	int range_count;
	const int64 *key_order;
} RecodeRequest;

/*
 * Sends the rows of one block in "stride".  Their keys are the number of their range, and then
 * those of a base cuboid in that key order.
 */
extern void flat_recode(const RecodeRequest *request, int64 stride, CellSink sink, void *receiver);

#endif
