/*
 * scaled.c
 *	  Values of type numeric as integers times a power of ten.
 *
 * The server offers no cheap way to do this, so we read and write numeric's stored form, which
 * pg_upgrade keeps fixed: a header with the sign, the display scale and the weight of the first
 * digit, then digits in base 10,000 with no zero at either end.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "nodes/nodeFuncs.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"

#include "base/table.h"
#include "measure/scaled.h"

#define GUESSED_SCALE 6

#define DIGIT_BASE 10000
#define DECIMALS_PER_DIGIT 4

#define FORM_MASK 0xC000
#define FORM_LONG_NEGATIVE 0x4000
#define FORM_SHORT 0x8000
#define FORM_SPECIAL 0xC000
#define LONG_SCALE_MASK 0x3FFF
#define SHORT_NEGATIVE 0x2000
#define SHORT_SCALE_SHIFT 7
#define SHORT_SCALE_MASK 0x3F
#define SHORT_WEIGHT_MASK 0x7F
#define SHORT_WEIGHT_SIGN 0x40

/* -1 if the values may differ in it. */
static int
fixed_scale(const Node *node)
{
	int32 typmod = exprTypmod(node);
	Oid type = getBaseTypeAndTypmod(exprType(node), &typmod);

	if (type == INT2OID || type == INT4OID || type == INT8OID)
		return 0;
	if (type != NUMERICOID)
		return -1;
	if (typmod >= (int32) VARHDRSZ)
		return Max((((typmod - VARHDRSZ) & 0x7FF) ^ 1024) - 1024, 0);
	if (IsA(node, FuncExpr) && ((const FuncExpr *) node)->funcformat != COERCE_EXPLICIT_CALL &&
		list_length(((const FuncExpr *) node)->args) == 1)
		return fixed_scale(linitial(((const FuncExpr *) node)->args));
	if (IsA(node, Const) && !((const Const *) node)->constisnull)
	{
		int64 scaled;
		int displayed = -1;

		numeric_to_scaled(((const Const *) node)->constvalue, 0, 0, &scaled, &displayed);
		return displayed;
	}
	if (!IsA(node, OpExpr) || list_length(((const OpExpr *) node)->args) != 2)
		return -1;

	const OpExpr *operation = (const OpExpr *) node;
	Oid function = get_opcode(operation->opno);
	int left = fixed_scale(linitial(operation->args));
	int right = fixed_scale(lsecond(operation->args));

	if (left < 0 || right < 0)
		return -1;
	if (function == F_NUMERIC_MUL)
		return left + right;
	return function == F_NUMERIC_ADD || function == F_NUMERIC_SUB ? Max(left, right) : -1;
}

int
expected_scale(const Expr *expression, bool *varies)
{
	int scale = fixed_scale((const Node *) expression);

	*varies = scale < 0;
	return *varies ? GUESSED_SCALE : Min(scale, MAX_SCALE);
}

static inline uint16
native_u16(const uint8 *from)
{
	uint16 value;

	memcpy(&value, from, sizeof(value));
	return value;
}

static int64
power_of_ten(int exponent)
{
	int64 power = 1;

	while (exponent-- > 0)
		power *= 10;
	return power;
}

bool
numeric_to_scaled(Datum value, int scale, int64 limit, int64 *scaled, int *displayed)
{
	Bytes bytes = bytea_to_bytes(value);
	uint16 header = native_u16(bytes.data);
	bool is_short = (header & FORM_MASK) == FORM_SHORT;

	if ((header & FORM_MASK) == FORM_SPECIAL)
		return false;

	size_t header_size = is_short ? 2 : 4;
	int digit_count = (int) ((bytes.length - header_size) / 2);
	int weight = is_short ? ((header & SHORT_WEIGHT_MASK) ^ SHORT_WEIGHT_SIGN) - SHORT_WEIGHT_SIGN
						  : (int16) native_u16(bytes.data + 2);

	*displayed =
		is_short ? (header >> SHORT_SCALE_SHIFT) & SHORT_SCALE_MASK : header & LONG_SCALE_MASK;
	/* These two bounds keep everything below within 128 bits. */
	if (*displayed > scale || weight > 4)
		return false;

	int128 magnitude = 0;
	int exponent = (weight + 1 - digit_count) * DECIMALS_PER_DIGIT + scale;

	for (int i = 0; i < digit_count; i++)
		magnitude = magnitude * DIGIT_BASE + native_u16(bytes.data + header_size + 2 * (size_t) i);
	if (exponent < 0)
		magnitude = magnitude <= PG_INT64_MAX ? (int64) magnitude / power_of_ten(-exponent)
											  : magnitude / power_of_ten(-exponent);
	for (; exponent > 0; exponent--)
		magnitude *= 10;
	if (magnitude >= limit)
		return false;

	bool negative =
		is_short ? (header & SHORT_NEGATIVE) != 0 : (header & FORM_MASK) == FORM_LONG_NEGATIVE;

	*scaled = negative ? -(int64) magnitude : (int64) magnitude;
	return true;
}

Datum
numeric_from_scaled(int128 scaled, int scale, int displayed)
{
	int fraction_digits = (scale + DECIMALS_PER_DIGIT - 1) / DECIMALS_PER_DIGIT;
	uint128 magnitude = (uint128) (scaled < 0 ? -scaled : scaled) *
						power_of_ten(fraction_digits * DECIMALS_PER_DIGIT - scale);
	uint16 parts[12];
	int first = lengthof(parts);
	int end = lengthof(parts);

	for (; magnitude > PG_UINT64_MAX; magnitude /= DIGIT_BASE)
		parts[--first] = magnitude % DIGIT_BASE;
	for (uint64 rest = magnitude; rest > 0; rest /= DIGIT_BASE)
		parts[--first] = rest % DIGIT_BASE;

	int weight = scaled == 0 ? 0 : end - first - 1 - fraction_digits;

	while (end > first && parts[end - 1] == 0)
		end--;
	parts[--first] = FORM_SHORT | (scaled < 0 ? SHORT_NEGATIVE : 0) |
					 displayed << SHORT_SCALE_SHIFT | (weight & SHORT_WEIGHT_MASK);
	return bytes_to_bytea(bytes_of(&parts[first], (end - first) * sizeof(uint16)));
}
