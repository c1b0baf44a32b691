/*
 * trie_format.h
 *	  The stored form of a trie, shared by its builder and its reader.
 *
 *	trie	= version:u8  count:u32  length:u32  subtree
 *	subtree = the rest of its value, if it holds one value; else a node
 *	node	= subtree[n]  label  byte_bounds[n-1]  id_bounds[n-1]  keys:u8[n]
 *			  label_length  (n-1):u8  flags:u8
 *
 * A node follows its children so that it can be written as soon as they are, and is read from its
 * last byte backwards.  Every value under it continues with the label, and then either ends
 * (TRIE_TERMINAL) or goes on with one of the ascending keys into that key's subtree.
 *
 * The bounds say where each child but the first starts, among the bytes and among the values of
 * all the children.  They and label_length are 0, 1, 2 or 4 bytes wide, as the flags tell.  Bounds
 * of width 0 mean that the children have equal shares.
 *
 * This is the radix tree of Morrison's PATRICIA with Kylin's computed ids.  Kylin adds up a count
 * in each sibling, where the bounds allow a binary search, and leave a leaf with no header at all.
 * As a subtree lies strictly inside its parent, no bytes can describe a cycle.
 */
#ifndef CUBOID_TRIE_FORMAT_H
#define CUBOID_TRIE_FORMAT_H

#define TRIE_VERSION 1
#define TRIE_COUNT_OFFSET 1
#define TRIE_LENGTH_OFFSET 5
#define TRIE_HEADER_SIZE 9

/* The flags hold three width codes of two bits each. */
#define TRIE_LABEL_SHIFT 0
#define TRIE_IDS_SHIFT 2
#define TRIE_BYTES_SHIFT 4
#define TRIE_TERMINAL 0x40
#define TRIE_RESERVED 0x80

/* The bytes that the code in the two lowest bits stands for: 0, 1, 2 or 4. */
static inline uint32
trie_width(uint32 code)
{
	return (1U << (code & 3)) >> 1;
}

#endif
