/*
 * sketch.h
 *	  Summaries of many rows that can be saved as bytes and merged in any order.
 *
 * The first byte of a saved sketch names its kind and version together.  Numbers are varints or
 * little-endian.  A sketch grows in the memory context that it was made in.
 */
#ifndef CUBOID_SKETCH_H
#define CUBOID_SKETCH_H

#include "lib/stringinfo.h"

#include "base/bytes.h"

typedef enum SketchFormat
{
	FORMAT_HLL_SPARSE = 16,
	FORMAT_HLL_DENSE = 17,
	FORMAT_TDIGEST = 18,
	FORMAT_TOP_N = 19,
	FORMAT_TOP_N_TYPED = 20,
	FORMAT_INTERSECTION = 21
} SketchFormat;

/* Each of these consumes the front of "rest", and raises an error where that is too short. */
extern Bytes take_bytes(Bytes *rest, uint64 length);
extern uint8 take_byte(Bytes *rest);
extern uint64 take_varint(Bytes *rest);
extern double take_double(Bytes *rest);
extern Bytes take_string(Bytes *rest);

extern void put_varint(StringInfo to, uint64 value);
extern void put_double(StringInfo to, double value);
extern void put_string(StringInfo to, Bytes string);

extern void sketch_require(bool sound);

#endif
