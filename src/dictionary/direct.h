/*
 * direct.h
 *	  Short values stored directly: in order and in one width, with no trie.
 *
 * docs/dictionaries.md gives the bytes of a direct leaf.
 */
#ifndef CUBOID_DIRECT_H
#define CUBOID_DIRECT_H

#include "lib/stringinfo.h"
#include "port/pg_bitutils.h"

#include "base/bytes.h"

/* No trie or directory starts with it. */
#define DIRECT_TAG 129

#define MAX_DIRECT_LENGTH 64

/* Bits of a leaf's flags. */
#define DIRECT_NIBBLES 1
#define DIRECT_PADDED 2

#define DIRECT_HEADER_SIZE 6
#define DIRECT_ALPHABET_SIZE 16

/*
 * How values become rows of one length, which sort alike.  A value is padded with zeros, and loses
 * the bytes that all values have.  If no more than 16 different bytes are left, each takes 4 bits.
 */
typedef struct RowForm
{
	int flags;
	int length;
	uint64 varying;		   /* bit i: values differ in byte i */
	const uint8 *pattern;  /* a padded value, for the other bytes */
	const uint8 *alphabet; /* ascending, but for zeros at its end */
} RowForm;

static inline int
row_length(const RowForm *form)
{
	int bytes = pg_popcount64(form->varying);

	return (form->flags & DIRECT_NIBBLES) ? (bytes + 1) / 2 : bytes;
}

/* The first bytes of a row are kept as a number, its head. */
static inline int
head_length(const RowForm *form)
{
	return Min(row_length(form), (int) sizeof(uint64));
}

/* Needs room for MAX_DIRECT_LENGTH bytes.  False if the form cannot hold the value. */
extern bool row_of_value(const RowForm *form, Bytes value, uint8 *row);
extern uint64 head_of_row(const RowForm *form, const uint8 *row);

static inline bool
leaf_is_direct(Bytes leaf)
{
	return leaf.length > 0 && leaf.data[0] == DIRECT_TAG;
}

/* These read a leaf in place, and raise ERRCODE_DATA_CORRUPTED unless it is well formed. */
extern uint32 direct_count(Bytes bytes);

/* The value's rank, or -1 if it is absent. */
extern int direct_find(Bytes bytes, Bytes value);

/* Appends the value of this rank to "out". */
extern void direct_value(Bytes bytes, uint32 rank, StringInfo out);

#endif
