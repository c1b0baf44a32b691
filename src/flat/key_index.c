/*
 * key_index.c
 *	  Numbers the rows of a lookup from 1, and finds them by the bytes of their keys.
 *
 * Most keys are one integer from a narrow range, and are then their rows' numbers, but for an
 * offset.  Finding one takes a bit for each number, which stays in the cache.
 */
#include "postgres.h"

#include "access/stratnum.h"
#include "catalog/pg_opfamily.h"
#include "catalog/pg_type.h"
#include "nodes/nodeFuncs.h"
#include "utils/lsyscache.h"
#include "utils/typcache.h"

#include "base/compat.h"
#include "flat/key_index.h"
#include "flat/lookup_key.h"

/* There may be this many numbers for each row, and some more whatever the rows. */
#define NUMBERS_PER_ROW 3
#define FREE_NUMBERS 131072

struct KeyIndex
{
	int count;
	Codec *sought;
	Codec *offered;
	StringInfoData joined;

	/* One of these is NULL. */
	ValueTable *table;
	uint8 *present;
	int64 least;
	uint64 span;
};

static bool
is_integer(Oid type)
{
	return type == INT2OID || type == INT4OID || type == INT8OID;
}

static bool
compares_bytes(Oid operator, Expr * sought, Expr *offered)
{
	Codec left = codec_for(sought);
	Codec right = codec_for(offered);

	if (is_integer(left.type) && is_integer(right.type))
		return get_op_opfamily_strategy(operator, INTEGER_BTREE_FAM_OID) == BTEqualStrategyNumber;
	return left.type == right.type && left.bytes_equal &&
		   right.bytes_equal && operator== lookup_type_cache(left.type, TYPECACHE_EQ_OPR)->eq_opr &&
		   ((left.type != NUMERICOID && left.type != BPCHAROID) ||
			(exprTypmod((Node *) sought) >= 0 &&
			 exprTypmod((Node *) sought) == exprTypmod((Node *) offered)));
}

bool
key_index_serves(const Source *lookup)
{
	List *sought = keys_sought(lookup);
	List *offered = keys_offered(lookup);

	for (int i = 0; i < list_length(lookup->keys); i++)
		if (!compares_bytes(list_nth_node(OpExpr, lookup->keys, i)->opno, list_nth(sought, i),
							list_nth(offered, i)))
			return false;
	return true;
}

KeyIndex *
key_index_create(const Source *lookup)
{
	KeyIndex *index = palloc(sizeof(KeyIndex));

	*index = (KeyIndex){.count = list_length(lookup->keys),
						.sought = codecs_for(keys_sought(lookup)),
						.offered = codecs_for(keys_offered(lookup)),
						.table = value_table_create()};
	initStringInfo(&index->joined);
	return index;
}

static Bytes
key_bytes(KeyIndex *index, const Codec *codecs, const Datum *values, const int *columns,
		  uint64 *scratch)
{
	if (index->count == 1)
		return codec_encode(codecs, values[columns[0]], scratch);

	resetStringInfo(&index->joined);
	for (int i = 0; i < index->count; i++)
	{
		Bytes part = codec_encode(&codecs[i], values[columns[i]], scratch);
		uint32 length = part.length;

		if (codecs[i].length < 0)
			appendBinaryStringInfoNT(&index->joined, (const char *) &length, sizeof(length));
		appendBinaryStringInfoNT(&index->joined, (const char *) part.data, (int) length);
	}
	return bytes_of(index->joined.data, index->joined.len);
}

uint32
key_index_add(KeyIndex *index, const Datum *values, const int *columns)
{
	uint64 scratch;

	return value_table_add(index->table,
						   key_bytes(index, index->offered, values, columns, &scratch));
}

static int64
integer_key(const KeyIndex *index, uint32 row)
{
	return bytes_to_integer(value_table_get(index->table, row));
}

static uint32 *
number_by_key(KeyIndex *index)
{
	uint32 rows = value_table_count(index->table);
	uint32 *numbers = palloc_extended((rows + 1) * sizeof(uint32), MCXT_ALLOC_HUGE);

	index->present = palloc0(index->span / BITS_PER_BYTE + 1);
	numbers[0] = 0;
	for (uint32 row = 1; row <= rows; row++)
	{
		uint64 offset = integer_key(index, row) - index->least;

		index->present[offset / BITS_PER_BYTE] |= 1 << offset % BITS_PER_BYTE;
		numbers[row] = offset + 1;
	}
	value_table_free(index->table);
	index->table = NULL;
	return numbers;
}

uint32 *
key_index_finish(KeyIndex *index, uint32 *limit)
{
	uint32 rows = value_table_count(index->table);

	*limit = rows + 1;
	if (index->count > 1 || !index->offered[0].by_value || rows == 0)
		return NULL;

	int64 greatest = index->least = integer_key(index, 1);

	for (uint32 row = 2; row <= rows; row++)
	{
		index->least = Min(index->least, integer_key(index, row));
		greatest = Max(greatest, integer_key(index, row));
	}
	index->span = (uint64) greatest - (uint64) index->least;
	if (index->span > (uint64) rows * NUMBERS_PER_ROW + FREE_NUMBERS)
		return NULL;
	*limit = index->span + 2;
	return number_by_key(index);
}

uint32
key_index_find(KeyIndex *index, const Datum *values, const int *columns)
{
	uint64 scratch;

	if (index->table != NULL)
		return value_table_find(index->table,
								key_bytes(index, index->sought, values, columns, &scratch));

	uint64 offset =
		(uint64) codec_integer(index->sought, values[columns[0]]) - (uint64) index->least;

	if (offset > index->span ||
		!(index->present[offset / BITS_PER_BYTE] >> offset % BITS_PER_BYTE & 1))
		return 0;
	return offset + 1;
}
