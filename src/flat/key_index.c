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
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "utils/lsyscache.h"
#include "utils/typcache.h"

#include "base/compat.h"
#include "flat/key_index.h"
#include "flat/lookup_key.h"
#include "query/expr.h"

/* There may be this many numbers for each row, and some more whatever the rows. */
#define NUMBERS_PER_ROW 3
#define FREE_NUMBERS 131072

#define INITIAL_ROWS 256

/* At worst, in a ValueTable. */
#define HASHED_KEY_BYTES 80

struct KeyIndex
{
	int count;
	Codec *sought;
	Codec *offered;
	StringInfoData joined;

	uint32 rows;
	int64 *integers; /* the keys, if each is one integer, from row 1 on */

	ValueTable *table; /* not used once there are bits */
	uint8 *present;
	int64 least;
	uint64 span;
};

static bool
compares_bytes(Oid operator, Expr * sought, Expr *offered)
{
	Codec left = codec_for(sought);
	Codec right = codec_for(offered);

	if (type_is_integer(left.type) && type_is_integer(right.type))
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
	if (index->count == 1 && index->offered[0].by_value)
		index->integers = palloc(INITIAL_ROWS * sizeof(int64));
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

void
key_index_add(KeyIndex *index, const Datum *values, const int *columns)
{
	uint32 row = index->rows++;
	uint64 scratch;

	if (index->integers == NULL)
	{
		value_table_add(index->table, key_bytes(index, index->offered, values, columns, &scratch));
		return;
	}
	if (row >= INITIAL_ROWS && (row & (row - 1)) == 0)
		index->integers = repalloc_huge(index->integers, (size_t) 2 * row * sizeof(int64));
	index->integers[row] = codec_integer(index->offered, values[columns[0]]);
}

static bool
has_narrow_range(KeyIndex *index)
{
	int64 greatest = index->least = index->integers[0];

	for (uint32 row = 1; row < index->rows; row++)
	{
		index->least = Min(index->least, index->integers[row]);
		greatest = Max(greatest, index->integers[row]);
	}
	index->span = (uint64) greatest - (uint64) index->least;
	return index->span <= (uint64) index->rows * NUMBERS_PER_ROW + FREE_NUMBERS;
}

static inline bool
is_present(const KeyIndex *index, uint64 offset)
{
	return index->present[offset / BITS_PER_BYTE] >> offset % BITS_PER_BYTE & 1;
}

/* False if a key repeats. */
static bool
set_bits(KeyIndex *index)
{
	index->present = palloc0(index->span / BITS_PER_BYTE + 1);
	for (uint32 row = 0; row < index->rows; row++)
	{
		uint64 offset = index->integers[row] - index->least;

		if (is_present(index, offset))
			return false;
		index->present[offset / BITS_PER_BYTE] |= 1 << offset % BITS_PER_BYTE;
	}
	return true;
}

bool
key_index_finish(KeyIndex *index, size_t memory)
{
	uint64 scratch;

	if (index->integers != NULL && index->rows > 0)
	{
		if (has_narrow_range(index))
			return set_bits(index);
		if ((size_t) index->rows * HASHED_KEY_BYTES > memory)
			return false;
		for (uint32 row = 0; row < index->rows; row++)
		{
			CHECK_FOR_INTERRUPTS();
			value_table_add(index->table, integer_to_bytes(index->integers[row], &scratch));
		}
	}
	return value_table_count(index->table) == index->rows;
}

uint32 *
key_index_renumber(const KeyIndex *index, uint32 *by_row, uint32 *length)
{
	*length = index->present == NULL ? index->rows + 1 : index->span + 2;
	if (index->present == NULL)
		return by_row;

	uint32 *moved = palloc_extended(*length * sizeof(uint32), MCXT_ALLOC_HUGE | MCXT_ALLOC_ZERO);

	moved[0] = by_row[0];
	for (uint32 row = 0; row < index->rows; row++)
		moved[index->integers[row] - index->least + 1] = by_row[row + 1];
	pfree(by_row);
	return moved;
}

uint32
key_index_find(KeyIndex *index, const Datum *values, const int *columns)
{
	uint64 scratch;

	if (index->present == NULL)
		return value_table_find(index->table,
								key_bytes(index, index->sought, values, columns, &scratch));

	uint64 offset =
		(uint64) codec_integer(index->sought, values[columns[0]]) - (uint64) index->least;

	return offset <= index->span && is_present(index, offset) ? offset + 1 : 0;
}
