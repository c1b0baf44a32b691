/*
 * bitmap.h
 *	  A set of dictionary codes in memory, made for taking in many other sets.
 *
 * Codes are divided in chunks by their high half.  A chunk that has many gets a bit for each code,
 *and adding to it is one instruction.  The codes of all other chunks wait in one list, which is
 *sorted when it fills.  So the memory of a set follows the codes that it has taken in.
 */
#ifndef CUBOID_MEASURE_BITMAP_H
#define CUBOID_MEASURE_BITMAP_H

#include "base/bytes.h"

#define CHUNK_CODES 65536
#define CHUNK_WORDS (CHUNK_CODES / 64)
#define CHUNK_BYTES (CHUNK_CODES / BITS_PER_BYTE)

/* It grows in the memory context that it was created in. */
typedef struct CodeBitmap
{
	uint32 chunk_count;
	uint32 list_count;
	uint32 list_capacity;
	bool is_settled; /* the list ascends, and has no code of a chunk with bits */
	uint64 **chunks; /* NULL for one that has no bits */
	uint32 *list;
	uint32 first_list[8];
} CodeBitmap;

extern CodeBitmap *bitmap_create(void);
extern void bitmap_add_codes(CodeBitmap *bitmap, const uint32 *codes, int count);

/* The bits of a chunk, for the caller to set more of. */
extern uint64 *bitmap_chunk(CodeBitmap *bitmap, uint32 chunk);

extern void bitmap_settle(CodeBitmap *bitmap);
extern uint64 bitmap_count(CodeBitmap *bitmap);

/* The bitmap_count() codes, ascending.  They may be the set's own list. */
extern const uint32 *bitmap_codes(CodeBitmap *bitmap);

extern uint32 chunk_size(const uint64 *bits);

/* Writes "first" plus the position of each set bit, and returns the end of what it wrote. */
extern uint32 *bits_to_codes(const uint64 *bits, uint32 words, uint32 first, uint32 *codes);

#endif
