/*
 * column.h
 *	  One column of a block.  docs/architecture.md gives the bytes.
 */
#ifndef CUBOID_COLUMN_H
#define CUBOID_COLUMN_H

#include "measure/measure.h"
#include "storage/patches.h"

/* Stored, so never renumbered. */
typedef enum ColumnEncoding
{
	COLUMN_ZEROS = 0,
	COLUMN_PACKED = 1,
	COLUMN_RUN_STARTS = 2, /* keys: a value and a starting position for each run */
	COLUMN_RUN_FLAGS = 3,  /* keys: a value for each run, and a bit for each cell that starts one */
	COLUMN_OR_ZERO = 4,	   /* words: packed, but an offset of 0 stands for the word 0 */
	COLUMN_STATES = 5	   /* words: the states lie outside the block */
} ColumnEncoding;

typedef struct Column
{
	ColumnEncoding encoding;
	uint64 base; /* the least value; for states, their checksum */
	uint64 span; /* the greatest value less the base; for states, their length */
	int run_count;
	Widths widths; /* of the offsets of its values, or of their steps */

	/* The values of a key's cells, or of its runs, may be stored as steps: see key_kernels.h. */
	bool has_steps;
	uint32 start; /* the offset that the first step goes from */
	uint32 least_step;

	const uint8 *data;
} Column;

/*
 * These choose an encoding for 1 to BATCH_CELLS values, which also serves any prefix of them.  Only
 * a compact one has steps or patches, which take longer to write.
 */
extern Column column_plan_keys(const uint32 *keys, int count, bool is_compact);
extern Column column_plan_words(const uint64 *words, int count, SlotKind kind, bool is_compact);

/* No fewer bytes than writing that many values takes. */
extern size_t column_size(const Column *column, int count);

/* These return the end of what they wrote, and need BITPACK_SLACK bytes of room beyond it. */
extern uint8 *column_write_keys(const Column *column, const uint32 *keys, int count, uint8 *to);
extern uint8 *column_write_words(const Column *column, const uint64 *words, int count, uint8 *to);

/* Advances *from.  False unless the column is well formed and ends by "end". */
extern bool column_parse(Column *column, bool is_key, int count, const uint8 **from,
						 const uint8 *end);

/* "count" is the one that the column was parsed with.  States are read by block_read_states(). */
extern void column_read_keys(const Column *column, int count, uint32 *keys);
extern void column_read_words(const Column *column, int count, uint64 *words);

/* Sets words[rows[i]], and may change others below the count. */
extern void column_read_some_words(const Column *column, int count, const uint32 *rows,
								   int row_count, uint64 *words);

#endif
