/*
 * codec.h
 *	  Values of any type as byte strings, and back, without loss.
 *
 * A type passed by value becomes eight big-endian bytes with the sign bit flipped, so that
 * integers and dates sort as their bytes do.  Any other keeps the bytes that a table holds.
 */
#ifndef CUBOID_CODEC_H
#define CUBOID_CODEC_H

#include "nodes/primnodes.h"

#include "base/bytes.h"

#define SIGN_BIT (UINT64CONST(1) << 63)

typedef struct Codec
{
	Oid type; /* below any domain */
	Oid collation;
	int16 length;
	bool by_value;
	bool bytes_equal; /* values are equal only if their bytes are, unlike 1.0 and 1.00 */
	bool bytes_order; /* values sort as their bytes do, text under the "C" collation */
} Codec;

/* For the type, type modifier and collation of an expression, or of each in a list. */
extern Codec codec_for(const Expr *expression);
extern Codec *codecs_for(List *expressions);

/* True for the types whose order is that of a signed integer. */
extern bool type_is_integral(Oid type);

static inline int64
codec_integer(const Codec *codec, Datum value)
{
	switch (codec->length)
	{
		case 1:
			return (int8) DatumGetChar(value);
		case 2:
			return DatumGetInt16(value);
		case 4:
			return DatumGetInt32(value);
		default:
			return DatumGetInt64(value);
	}
}

static inline Bytes
integer_to_bytes(int64 value, uint64 *scratch)
{
	*scratch = pg_hton64((uint64) value ^ SIGN_BIT);
	return bytes_of(scratch, sizeof(*scratch));
}

static inline int64
bytes_to_integer(Bytes bytes)
{
	uint64 word;

	memcpy(&word, bytes.data, sizeof(word));
	return (int64) (pg_ntoh64(word) ^ SIGN_BIT);
}

/* The part of codec_encode() for a type that is not passed by value. */
extern Bytes codec_encode_reference(const Codec *codec, Datum value);

/* The bytes lie in the value, in *scratch or, after detoasting, in the current memory context. */
static inline Bytes
codec_encode(const Codec *codec, Datum value, uint64 *scratch)
{
	return codec->by_value ? integer_to_bytes(codec_integer(codec, value), scratch)
						   : codec_encode_reference(codec, value);
}

/* A copy in the current memory context.  Bytes of the wrong length are reported as corrupt. */
extern Datum codec_decode(const Codec *codec, Bytes bytes);
extern Datum numeric_decode(Bytes bytes);

#endif
