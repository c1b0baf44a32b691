/*
 * sketch.c
 *	  Reading and writing the parts of a saved sketch.
 */
#include "postgres.h"

#include "base/corrupt.h"
#include "base/varint.h"
#include "sketch/sketch.h"

void
sketch_require(bool sound)
{
	require_stored(sound, "sketch");
}

Bytes
take_bytes(Bytes *rest, uint64 length)
{
	Bytes taken = bytes_of(rest->data, length);

	sketch_require(length <= rest->length);
	*rest = bytes_of(rest->data + length, rest->length - length);
	return taken;
}

uint8
take_byte(Bytes *rest)
{
	return take_bytes(rest, 1).data[0];
}

uint64
take_varint(Bytes *rest)
{
	const uint8 *end = rest->data + rest->length;
	uint64 value;

	sketch_require(varint_get(&rest->data, end, &value));
	rest->length = end - rest->data;
	return value;
}

double
take_double(Bytes *rest)
{
	uint64 word = load_u64(take_bytes(rest, sizeof(uint64)).data);
	double value;

	memcpy(&value, &word, sizeof(value));
	return value;
}

Bytes
take_string(Bytes *rest)
{
	return take_bytes(rest, take_varint(rest));
}

void
put_varint(StringInfo to, uint64 value)
{
	uint8 bytes[VARINT_MAX_BYTES];

	appendBinaryStringInfo(to, (char *) bytes, (int) (varint_put(bytes, value) - bytes));
}

void
put_double(StringInfo to, double value)
{
	uint64 word;

	memcpy(&word, &value, sizeof(word));
	word = little_endian64(word);
	appendBinaryStringInfo(to, (char *) &word, sizeof(word));
}

void
put_string(StringInfo to, Bytes string)
{
	put_varint(to, string.length);
	appendBinaryStringInfo(to, (const char *) string.data, (int) string.length);
}
