/*
 * codec.c
 *	  Values of any type as byte strings, and back, without loss.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "nodes/nodeFuncs.h"
#include "utils/lsyscache.h"

#include "base/corrupt.h"
#include "base/table.h"
#include "dictionary/codec.h"

bool
type_is_integral(Oid type)
{
	return type == BOOLOID || type == INT2OID || type == INT4OID || type == INT8OID ||
		   type == DATEOID || type == TIMEOID || type == TIMESTAMPOID || type == TIMESTAMPTZOID ||
		   type == MONEYOID;
}

Codec
codec_for(const Expr *expression)
{
	int32 typmod = exprTypmod((const Node *) expression);
	Codec codec = {.type = getBaseTypeAndTypmod(exprType((const Node *) expression), &typmod),
				   .collation = exprCollation((const Node *) expression)};
	bool is_text = codec.type == TEXTOID || codec.type == VARCHAROID;

	get_typlenbyval(codec.type, &codec.length, &codec.by_value);
	codec.bytes_order =
		type_is_integral(codec.type) || is_text || codec.type == UUIDOID || codec.type == BYTEAOID;
	if (is_text || (codec.type == BPCHAROID && typmod >= 0))
		codec.bytes_equal =
			OidIsValid(codec.collation) && get_collation_isdeterministic(codec.collation);
	else
		codec.bytes_equal = codec.bytes_order || (codec.type == NUMERICOID && typmod >= 0) ||
							type_is_enum(codec.type);
	return codec;
}

Codec *
codecs_for(List *expressions)
{
	Codec *codecs = palloc(list_length(expressions) * sizeof(Codec));

	for (int i = 0; i < list_length(expressions); i++)
		codecs[i] = codec_for(list_nth(expressions, i));
	return codecs;
}

Bytes
codec_encode_reference(const Codec *codec, Datum value)
{
	return codec->length > 0 ? bytes_of(DatumGetPointer(value), codec->length)
							 : bytea_to_bytes(value);
}

/* Words of 16 bits: a header, a second one unless the first has its top bit set, and digits. */
static bool
is_whole_numeric(Bytes bytes)
{
	uint16 header;

	if (bytes.length < sizeof(header) || bytes.length % sizeof(header) != 0)
		return false;
	memcpy(&header, bytes.data, sizeof(header));
	return (header & 0x8000) != 0 || bytes.length > sizeof(header);
}

Datum
numeric_decode(Bytes bytes)
{
	require_stored(is_whole_numeric(bytes), "number");
	return bytes_to_bytea(bytes);
}

Datum
codec_decode(const Codec *codec, Bytes bytes)
{
	if (codec->length < 0)
		return codec->type == NUMERICOID ? numeric_decode(bytes) : bytes_to_bytea(bytes);
	require_stored(bytes.length == (codec->by_value ? sizeof(int64) : (size_t) codec->length),
				   "value");
	if (codec->by_value)
		return Int64GetDatum(bytes_to_integer(bytes));
	return PointerGetDatum(memcpy(palloc(bytes.length), bytes.data, bytes.length));
}
