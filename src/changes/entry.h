/*
 * entry.h
 *	  What the change log holds of one written row.
 *
 *	entry  = flags:u8  [partition:varint]  column*
 *	column = number:varint  value[one for each side, the old first]
 *	value  = 0, for NULL;  or 1, for the same as the old;  or length + 2, and the bytes of its codec
 *
 * Columns ascend by their number in the cube's table, of which the row may be in a partition.  An
 * entry with no side says only that rows were changed or deleted under a mark.
 */
#ifndef CUBOID_ENTRY_H
#define CUBOID_ENTRY_H

#include "lib/stringinfo.h"

#include "base/corrupt.h"
#include "base/varint.h"
#include "dictionary/codec.h"

#define ENTRY_OLD 1
#define ENTRY_NEW 2
#define ENTRY_SIDES (ENTRY_OLD | ENTRY_NEW)
#define ENTRY_IN_PARTITION 4

#define VALUE_NULL 0
#define VALUE_SAME 1
#define VALUE_FIRST_LENGTH 2

static inline void
append_varint(StringInfo to, uint64 number)
{
	enlargeStringInfo(to, VARINT_MAX_BYTES);
	to->len = (int) (varint_put((uint8 *) to->data + to->len, number) - (uint8 *) to->data);
}

static inline void
append_value(StringInfo to, const Codec *codec, Datum value, bool isnull)
{
	uint64 scratch;
	Bytes bytes = isnull ? bytes_of("", 0) : codec_encode(codec, value, &scratch);

	append_varint(to, isnull ? VALUE_NULL : bytes.length + VALUE_FIRST_LENGTH);
	appendBinaryStringInfoNT(to, (const char *) bytes.data, (int) bytes.length);
}

static inline uint64
take_varint(Bytes *rest)
{
	const uint8 *next = rest->data;
	uint64 number;

	require_stored(varint_get(&next, rest->data + rest->length, &number), "change");
	*rest = bytes_of(next, rest->length - (next - rest->data));
	return number;
}

/* A value as it is written, with its first number. */
static inline Bytes
take_value(Bytes *rest)
{
	const uint8 *start = rest->data;
	uint64 tag = take_varint(rest);
	uint64 length = Max(tag, VALUE_FIRST_LENGTH) - VALUE_FIRST_LENGTH;

	require_stored(length <= rest->length, "change");
	*rest = bytes_of(rest->data + length, rest->length - length);
	return bytes_of(start, rest->data - start);
}

#endif
