/*
 * blocks.h
 *	  The blocks of one stored cuboid that may have cells of interest.
 */
#ifndef CUBOID_BLOCKS_H
#define CUBOID_BLOCKS_H

#include "scan/code_set.h"
#include "scan/context.h"

/* No cell is of interest unless its code for this key is in the set. */
typedef struct KeyBound
{
	int key;
	const CodeSet *set;
} KeyBound;

typedef struct BlockScan
{
	ScanContext *scan;
	LayerReader *readers[MAX_DIMENSIONS + 1]; /* by layer */

	LayerReader *reader;
	List *slices;
	List *bounds;
	int *places; /* of the scan's keys among those of the blocks, or -1 */

	const CellBlock *block;
	bool *unpacked; /* by key */
	uint32 **codes;
} BlockScan;

/* These allocate in the current memory context, which must always be the same. */
extern BlockScan *blocks_create(ScanContext *scan);
extern void blocks_start(BlockScan *blocks, const StoredPart *part, List *bounds);
extern bool blocks_next(BlockScan *blocks);

/*
 * About the current block.  A key is unpacked once, when it is first asked for.
 * That of a time is SPAN_REJECTED for a cell outside the part.
 */
extern uint32 *blocks_codes(BlockScan *blocks, int key);
extern bool blocks_key_is_constant(const BlockScan *blocks, int key);
extern Overlap blocks_overlap(const BlockScan *blocks, int key, const CodeSet *set);

/* Moves the removed cells of a correction from "rows" to "removed", and returns how many they are.
 */
extern int blocks_split_removed(const BlockScan *blocks, uint32 *rows, int *count, uint32 *removed);

extern void blocks_end(BlockScan *blocks);

#endif
