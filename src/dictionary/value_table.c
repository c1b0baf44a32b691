/*
 * value_table.c
 *	  Numbers byte strings from 1, in the order in which they are first seen.
 *
 * The values lie end to end in one buffer.  Each has a 64-bit tag that identifies it if it has
 * eight bytes or fewer, so that integers and short codes are found without visiting the buffer.
 * simplehash.h would need twice the memory for entries like these.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/memutils.h"

#include "base/hash.h"
#include "dictionary/value_table.h"

#define INITIAL_BUCKET_BITS 6

typedef struct Bucket
{
	uint64 tag;
	uint32 length;
	uint32 number; /* 0 in a free bucket */
} Bucket;

struct ValueTable
{
	Bucket *buckets;
	int bucket_bits;
	uint32 count;
	size_t *ends; /* value n is data[ends[n - 1] .. ends[n]) */
	uint8 *data;
	size_t data_size;
};

static size_t
bucket_count(const ValueTable *table)
{
	return (size_t) 1 << table->bucket_bits;
}

static size_t
capacity(const ValueTable *table)
{
	return bucket_count(table) / 4 * 3;
}

ValueTable *
value_table_create(void)
{
	ValueTable *table = palloc0(sizeof(ValueTable));

	table->bucket_bits = INITIAL_BUCKET_BITS;
	table->buckets = palloc0(bucket_count(table) * sizeof(Bucket));
	table->ends = palloc0((capacity(table) + 1) * sizeof(size_t));
	table->data_size = 512;
	table->data = palloc(table->data_size);
	return table;
}

void
value_table_free(ValueTable *table)
{
	pfree(table->buckets);
	pfree(table->ends);
	pfree(table->data);
	pfree(table);
}

Bytes
value_table_get(const ValueTable *table, uint32 number)
{
	Assert(number > 0 && number <= table->count);
	return bytes_of(table->data + table->ends[number - 1],
					table->ends[number] - table->ends[number - 1]);
}

static inline uint64
tag_of(Bytes value)
{
	uint64 tag = 0;

	if (value.length == sizeof(tag))
		return pg_bswap64(load_u64(value.data));
	if (value.length > sizeof(tag))
		return digest_bytes(0, value);
	for (size_t i = 0; i < value.length; i++)
		tag = tag << 8 | value.data[i];
	return tag;
}

static inline size_t
home_bucket(const ValueTable *table, uint64 tag)
{
	return ((tag ^ (tag >> 32)) * UINT64CONST(0x9E3779B97F4A7C15)) >> (64 - table->bucket_bits);
}

/* The bucket that holds the value, or the free one where it belongs. */
static inline Bucket *
bucket_for(const ValueTable *table, Bytes value, uint64 tag)
{
	for (size_t i = home_bucket(table, tag);; i = (i + 1) & (bucket_count(table) - 1))
	{
		Bucket *bucket = &table->buckets[i];

		if (bucket->number == 0)
			return bucket;
		if (bucket->tag == tag && bucket->length == value.length &&
			(value.length <= sizeof(tag) ||
			 bytes_compare(value, value_table_get(table, bucket->number)) == 0))
			return bucket;
	}
}

static void
grow(ValueTable *table)
{
	Bucket *old = table->buckets;
	size_t old_count = bucket_count(table);

	table->buckets =
		MemoryContextAllocExtended(GetMemoryChunkContext(table), 2 * old_count * sizeof(Bucket),
								   MCXT_ALLOC_HUGE | MCXT_ALLOC_ZERO);
	table->bucket_bits++;
	for (size_t i = 0; i < old_count; i++)
	{
		if (old[i].number == 0)
			continue;

		size_t to = home_bucket(table, old[i].tag);

		while (table->buckets[to].number != 0)
			to = (to + 1) & (bucket_count(table) - 1);
		table->buckets[to] = old[i];
	}
	pfree(old);
	table->ends = repalloc_huge(table->ends, (capacity(table) + 1) * sizeof(size_t));
}

uint32
value_table_add(ValueTable *table, Bytes value)
{
	uint64 tag = tag_of(value);
	Bucket *bucket = bucket_for(table, value, tag);

	if (likely(bucket->number != 0))
		return bucket->number;

	size_t start = table->ends[table->count];

	if (start + value.length > table->data_size)
	{
		table->data_size = (start + value.length) / 2 * 3 + 1;
		table->data = repalloc_huge(table->data, table->data_size);
	}
	memcpy(table->data + start, value.data, value.length);
	table->ends[++table->count] = start + value.length;
	*bucket = (Bucket){tag, value.length, table->count};
	if (table->count == capacity(table))
		grow(table);
	return table->count;
}

uint32
value_table_find(const ValueTable *table, Bytes value)
{
	return bucket_for(table, value, tag_of(value))->number;
}

uint32
value_table_count(const ValueTable *table)
{
	return table->count;
}

size_t
value_table_memory(const ValueTable *table)
{
	return bucket_count(table) * sizeof(Bucket) + capacity(table) * sizeof(size_t) +
		   table->data_size;
}

#define ST_SORT sort_numbers
#define ST_ELEMENT_TYPE uint32
#define ST_COMPARE_ARG_TYPE const ValueTable
#define ST_COMPARE(a, b, table)                                                                    \
	bytes_compare(value_table_get(table, *(a)), value_table_get(table, *(b)))
#define ST_CHECK_FOR_INTERRUPTS
#define ST_SCOPE static
#define ST_DEFINE
#include "lib/sort_template.h"

uint32 *
value_table_sorted(const ValueTable *table)
{
	uint32 *numbers = palloc_extended(table->count * sizeof(uint32), MCXT_ALLOC_HUGE);

	for (uint32 i = 0; i < table->count; i++)
		numbers[i] = i + 1;
	sort_numbers(numbers, table->count, table);
	return numbers;
}
