/*
 * roaring_format.h
 *	  The portable form of a Roaring bitmap, in which dense sets of codes are stored.
 */
#ifndef CUBOID_ROARING_FORMAT_H
#define CUBOID_ROARING_FORMAT_H

#include "lib/stringinfo.h"

#include "measure/bitmap.h"

/* Raises ERRCODE_DATA_CORRUPTED unless the bytes are exactly one bitmap. */
extern void roaring_read(Bytes saved, CodeBitmap *into, const CodeBitmap *except);

/* Appends the set, unless that would take more bytes than the limit. */
extern bool roaring_write(CodeBitmap *bitmap, size_t limit, StringInfo to);

#endif
