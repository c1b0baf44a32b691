/*
 * cell_block.h
 *	  Cells as bytes.  docs/architecture.md gives the format.
 *
 * A block fits in one heap page, so it is read in place and never toasted.  The states of its
 * cells, which may be large, lie beside it, and are fetched only for the measures a query needs.
 */
#ifndef CUBOID_CELL_BLOCK_H
#define CUBOID_CELL_BLOCK_H

#include "storage/cells.h"
#include "storage/column.h"

typedef struct CellBlock
{
	uint64 seal; /* see block_seal() */
	int height;	 /* 0 for cells, more for summaries of blocks */
	int count;
	int key_count;
	const SlotLayout *layout;
	Bytes payload; /* that it was parsed from */
	Column *keys;
	Column *slots;
} CellBlock;

/* One chunk, for pfree().  The layout must outlast it. */
extern CellBlock *block_create(int key_count, const SlotLayout *layout);

/* The height of a block that has not been checked yet. */
extern int block_height(Bytes payload);

/* Checks the bytes, which the block then points into. */
extern void block_parse(CellBlock *block, Bytes payload);

/* Ties the checksum to one place: the payload now parses only in a block with this seal. */
extern void block_seal(uint8 *payload, size_t length, uint64 seal);

/* Where a slot's states begin among the block's.  Their length is the column's span. */
extern size_t block_states_offset(const CellBlock *block, int slot);

/* Checks one slot's states, and points the words into them. */
extern void block_read_states(const CellBlock *block, int slot, Bytes states, uint64 *words);

/*
 * Replaces the buffer's cells.  Its key i is the block's keys[i], or with NULL the block's key i.
 * The states stay where they are.
 */
extern void block_read(const CellBlock *block, Bytes states, const int *keys, CellBuffer *buffer);

/* Cuts cells into blocks as full as a page allows. */
typedef struct BlockWriter BlockWriter;

/* The bytes last until it returns. */
typedef void (*BlockSink)(void *receiver, Bytes payload, Bytes states);

/* Compact blocks are smaller, and take longer to write. */
extern BlockWriter *block_writer_create(int key_count, const SlotLayout *layout, int height,
										bool is_compact, BlockSink sink, void *receiver);

/* Copies the cells that it does not write at once, with their states. */
extern void block_writer_add(BlockWriter *writer, const Cells *cells, int first, int count);

/* Writes what is left, and frees the writer. */
extern void block_writer_finish(BlockWriter *writer);

#endif
