/*
 * key_index.c
 *	  Numbers the rows of a lookup from 1, and finds them by the bytes of their keys.
 *
 * Most keys are one integer from a narrow range, and are then found in a plain array.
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

/* The array may have this many entries for each row, and some more whatever the rows. */
#define ENTRIES_PER_ROW 6
#define FREE_ENTRIES 131072

struct KeyIndex
{
	int count;
	Codec *sought;
	Codec *offered;
	StringInfoData joined;

	/* One of these is NULL. */
	ValueTable *table;
	uint32 *array;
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

void
key_index_finish(KeyIndex *index)
{
	uint32 rows = value_table_count(index->table);

	if (index->count > 1 || !index->offered[0].by_value || rows == 0)
		return;

	int64 greatest = index->least = integer_key(index, 1);

	for (uint32 row = 2; row <= rows; row++)
	{
		index->least = Min(index->least, integer_key(index, row));
		greatest = Max(greatest, integer_key(index, row));
	}
	index->span = (uint64) greatest - (uint64) index->least;
	if (index->span > (uint64) rows * ENTRIES_PER_ROW + FREE_ENTRIES)
		return;

	index->array =
		MemoryContextAllocExtended(GetMemoryChunkContext(index), (index->span + 1) * sizeof(uint32),
								   MCXT_ALLOC_HUGE | MCXT_ALLOC_ZERO);
	for (uint32 row = 1; row <= rows; row++)
		index->array[integer_key(index, row) - index->least] = row;
	value_table_free(index->table);
	index->table = NULL;
}

uint32
key_index_find(KeyIndex *index, const Datum *values, const int *columns)
{
	uint64 scratch;

	if (index->array == NULL)
		return value_table_find(index->table,
								key_bytes(index, index->sought, values, columns, &scratch));

	uint64 offset =
		(uint64) codec_integer(index->sought, values[columns[0]]) - (uint64) index->least;

	return offset <= index->span ? index->array[offset] : 0;
}
