/*
 * number_key.c
 *	  Byte strings that sort as the numerics they stand for.
 *
 * A key starts with a byte for the kind of number.  A finite number other than zero goes on with
 * its weight plus 32768 and its base-10000 digits, the first and last of which are not zero.  These
 * are big-endian 16-bit words, so that byte order is numeric order.  For a negative number they are
 * subtracted from 65535 and 9999, and a last byte above any digit makes -1 sort after -1.5.
 *
 * The layout of a numeric is private to the server, so we go through its binary wire form: words
 * for the number of digits, the weight, the sign and the scale, and then the digits.
 */
#include "postgres.h"

#include "libpq/pqformat.h"
#include "utils/fmgrprotos.h"

#include "base/compat.h"
#include "dictionary/number_key.h"

typedef enum NumberKind
{
	KIND_MINUS_INFINITY,
	KIND_NEGATIVE,
	KIND_ZERO,
	KIND_POSITIVE,
	KIND_INFINITY,
	KIND_NAN,
	KIND_COUNT
} NumberKind;

static const uint16 wire_signs[KIND_COUNT] = {0xF000, 0x4000, 0x0000, 0x0000, 0xD000, 0xC000};

typedef enum WireWord
{
	WIRE_DIGIT_COUNT,
	WIRE_WEIGHT,
	WIRE_SIGN,
	WIRE_SCALE,
	WIRE_DIGITS
} WireWord;

#define MAX_DIGIT 9999
#define DECIMALS_PER_DIGIT 4
#define MAX_SCALE 16383
#define WEIGHT_BIAS 0x8000
#define NEGATIVE_END 0xFF

static int
word_at(const uint8 *words, size_t index)
{
	return words[2 * index] << 8 | words[2 * index + 1];
}

static uint8 *
put_word(uint8 *to, int word)
{
	to[0] = word >> 8;
	to[1] = word & 0xFF;
	return to + 2;
}

/* Reverses the order of 0 to "largest" for a negative number.  It is its own inverse. */
static int
orient(NumberKind kind, int word, int largest)
{
	return kind == KIND_NEGATIVE ? largest - word : word;
}

static bool
has_digits(NumberKind kind)
{
	return kind == KIND_NEGATIVE || kind == KIND_POSITIVE;
}

static NumberKind
classify(const uint8 *wire)
{
	bool digits = word_at(wire, WIRE_DIGIT_COUNT) > 0;

	for (NumberKind kind = 0; kind < KIND_COUNT; kind++)
		if (wire_signs[kind] == word_at(wire, WIRE_SIGN) && has_digits(kind) == digits)
			return kind;
	elog(ERROR, "unrecognized numeric sign %d", word_at(wire, WIRE_SIGN));
}

Bytes
number_key_encode(Numeric number)
{
	bytea *sent = DatumGetByteaP(DirectFunctionCall1(numeric_send, NumericGetDatum(number)));
	const uint8 *wire = (const uint8 *) VARDATA(sent);
	NumberKind kind = classify(wire);
	uint8 *key = palloc(VARSIZE(sent));
	uint8 *to = key;

	*to++ = kind;
	if (has_digits(kind))
		to = put_word(to, orient(kind, word_at(wire, WIRE_WEIGHT) ^ WEIGHT_BIAS, PG_UINT16_MAX));
	for (int i = 0; i < word_at(wire, WIRE_DIGIT_COUNT); i++)
		to = put_word(to, orient(kind, word_at(wire, WIRE_DIGITS + i), MAX_DIGIT));
	if (kind == KIND_NEGATIVE)
		*to++ = NEGATIVE_END;
	pfree(sent);
	return bytes_of(key, to - key);
}

static void
require_sound(bool sound)
{
	if (!sound)
		ereport(ERROR, errcode(ERRCODE_DATA_CORRUPTED),
				errmsg("trie dictionary holds an invalid number"),
				errhint("Build it again from its source."));
}

static void
send_header(StringInfo wire, NumberKind kind, int digit_count, int weight, int scale)
{
	pq_sendint16(wire, digit_count);
	pq_sendint16(wire, weight);
	pq_sendint16(wire, wire_signs[kind]);
	pq_sendint16(wire, scale);
}

/* The fewest decimals that show a number whose last digit, not zero, has this weight. */
static int
least_scale(int last_digit, int last_weight)
{
	int scale = -last_weight * DECIMALS_PER_DIGIT;

	for (; last_digit % 10 == 0; last_digit /= 10)
		scale--;
	return Max(scale, 0);
}

/* "words" are the weight and the digits of a key. */
static void
send_digits(StringInfo wire, NumberKind kind, Bytes words)
{
	require_sound(words.length >= 4 && words.length % 2 == 0 && words.length / 2 <= PG_UINT16_MAX);

	int count = (int) (words.length / 2) - 1;
	int weight = orient(kind, word_at(words.data, 0), PG_UINT16_MAX) - WEIGHT_BIAS;
	int last_digit = orient(kind, word_at(words.data, count), MAX_DIGIT);

	require_sound(orient(kind, word_at(words.data, 1), MAX_DIGIT) != 0 && last_digit != 0);

	int scale = least_scale(last_digit, weight - (count - 1));

	require_sound(scale <= MAX_SCALE);
	send_header(wire, kind, count, weight, scale);
	for (int i = 1; i <= count; i++)
	{
		require_sound(word_at(words.data, i) <= MAX_DIGIT);
		pq_sendint16(wire, orient(kind, word_at(words.data, i), MAX_DIGIT));
	}
}

Numeric
number_key_decode(Bytes key)
{
	require_sound(key.length > 0 && key.data[0] < KIND_COUNT);

	NumberKind kind = key.data[0];
	bool negative = kind == KIND_NEGATIVE;
	StringInfoData wire;

	require_sound(has_digits(kind) || key.length == 1);
	require_sound(!negative || key.data[key.length - 1] == NEGATIVE_END);
	initStringInfo(&wire);
	if (has_digits(kind))
		send_digits(&wire, kind, bytes_of(key.data + 1, key.length - 1 - negative));
	else
		send_header(&wire, kind, 0, 0, 0);

	Datum number = DirectFunctionCall3(numeric_recv, PointerGetDatum(&wire),
									   ObjectIdGetDatum(InvalidOid), Int32GetDatum(-1));

	pfree(wire.data);
	return DatumGetNumeric(number);
}
