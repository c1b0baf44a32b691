/*
 * cells.h
 *	  Cells in memory, by column.
 */
#ifndef CUBOID_CELLS_H
#define CUBOID_CELLS_H

#include "measure/slot.h"

/* The most cells in a block, and in any batch that is passed along. */
#define BATCH_CELLS 4096

typedef struct Cells
{
	int count;
	int key_count;
	uint32 **keys; /* [key][cell] */
	const SlotLayout *layout;
	uint64 **words; /* [slot][cell]; NULL for a slot that is 0 in every cell */
} Cells;

/* The cells, and their states, last until it returns. */
typedef void (*CellSink)(void *receiver, const Cells *cells);

/* Cells that own their columns and their states. */
typedef struct CellBuffer
{
	Cells cells;
	int capacity;
	Arena states;
} CellBuffer;

/* It grows in the memory context that is current now.  The layout must outlast it. */
extern CellBuffer *buffer_create(int key_count, const SlotLayout *layout);
extern void buffer_free(CellBuffer *buffer);

/* May move the columns, as may all that adds cells. */
extern void buffer_reserve(CellBuffer *buffer, int capacity);

/* A slot's column, which is all zeros if the buffer did not have it yet. */
extern uint64 *buffer_words(CellBuffer *buffer, int slot);

/* Copies the states too. */
extern void buffer_append(CellBuffer *buffer, const Cells *cells, int first, int count);

/* Adds cells whose words are 0 until there are that many, and leaves their keys to the caller. */
extern void buffer_extend(CellBuffer *buffer, int count);

/* Adds a cell and leaves its keys to the caller.  Its states must be in the buffer's arena. */
extern int buffer_add_words(CellBuffer *buffer, const uint64 *words);

/* Moves the states of the cells that stay. */
extern void buffer_remove_first(CellBuffer *buffer, int count);

/* Leaves only these cells, which ascend. */
extern void buffer_keep(CellBuffer *buffer, const uint32 *rows, int count);

static inline void
gather_keys(const uint32 *from, const uint32 *rows, int count, uint32 *restrict to)
{
	for (int i = 0; i < count; i++)
		to[i] = from[rows[i]];
}

static inline void
gather_words(const uint64 *from, const uint32 *rows, int count, uint64 *restrict to)
{
	for (int i = 0; i < count; i++)
		to[i] = from[rows[i]];
}

/* Compares two cells by their first keys. */
static inline int
cells_compare(const Cells *a, int a_cell, const Cells *b, int b_cell, int key_count)
{
	for (int key = 0; key < key_count; key++)
		if (a->keys[key][a_cell] != b->keys[key][b_cell])
			return a->keys[key][a_cell] < b->keys[key][b_cell] ? -1 : 1;
	return 0;
}

/* The bytes of one cell, without its states. */
extern size_t cells_width(const Cells *cells);

/* Turns words that point to accumulators, which are in "scratch", into those of their states. */
extern void accumulators_save(const Measure *measure, uint64 *words, int count,
							  MemoryContext scratch, Arena *states);

#endif
