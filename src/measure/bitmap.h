/*
 * bitmap.h
 *	  A set of dictionary codes in memory, made for taking in many other sets.
 *
 * Codes are divided in chunks by their high half.  A chunk that has many gets a bit for each code,
 * and adding to it is one instruction.  The codes of all other chunks wait in one list, which is
 * sorted when it fills.  So the memory of a set follows the codes that it has taken in.
 */
#ifndef CUBOID_BITMAP_H
#define CUBOID_BITMAP_H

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

/* May overwrite the codes.  "except" is NULL, or a mask: a set made by mask_add() alone. */
extern void bitmap_add_codes(CodeBitmap *bitmap, uint32 *codes, int count,
							 const CodeBitmap *except);

/* Adds the bits of a chunk, which are little-endian words. */
extern void bitmap_add_bits(CodeBitmap *bitmap, uint32 chunk, const uint8 *bits,
							const CodeBitmap *except);

/* Adds the codes of any set to a mask, which starts as NULL. */
extern CodeBitmap *mask_add(CodeBitmap *mask, CodeBitmap *more);

extern void bitmap_settle(CodeBitmap *bitmap);
extern uint64 bitmap_count(CodeBitmap *bitmap);

/* The bitmap_count() codes, ascending.  They may be the set's own list. */
extern const uint32 *bitmap_codes(CodeBitmap *bitmap);

extern uint32 chunk_size(const uint64 *bits);

/* Writes "first" plus the position of each set bit, and returns the end of what it wrote. */
extern uint32 *bits_to_codes(const uint64 *bits, uint32 words, uint32 first, uint32 *codes);

#endif
