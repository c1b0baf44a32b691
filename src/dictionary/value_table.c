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
#include "base/radix.h"

#define INITIAL_BUCKET_BITS 6

/* Buckets whose misses of the cache overlap. */
#define PREFETCHED 32

/* So few values, and those that still tie after so many rounds, are sorted by comparing them. */
#define FEW_VALUES 4
#define MAX_SORT_ROUNDS 16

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

static uint32
insert(ValueTable *table, Bucket *bucket, Bytes value, uint64 tag)
{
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

static inline uint32
number_for(ValueTable *table, Bytes value, uint64 tag)
{
	Bucket *bucket = bucket_for(table, value, tag);

	return likely(bucket->number != 0) ? bucket->number : insert(table, bucket, value, tag);
}

uint32
value_table_add(ValueTable *table, Bytes value)
{
	return number_for(table, value, tag_of(value));
}

void
value_table_add_all(ValueTable *table, const Bytes *values, int count, uint32 *numbers)
{
	for (int first = 0; first < count; first += PREFETCHED)
	{
		int some = Min(count - first, PREFETCHED);
		uint64 tags[PREFETCHED];

		for (int i = 0; i < some; i++)
		{
			tags[i] = tag_of(values[first + i]);
			__builtin_prefetch(&table->buckets[home_bucket(table, tags[i])]);
		}
		for (int i = 0; i < some; i++)
			numbers[first + i] =
				values[first + i].data == NULL ? 0 : number_for(table, values[first + i], tags[i]);
	}
}

void
value_table_get_some(const ValueTable *table, const uint32 *numbers, int count, Bytes *values)
{
	for (int i = 0; i < count; i++)
	{
		values[i] = value_table_get(table, numbers[i]);
		__builtin_prefetch(values[i].data);
	}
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

/* Four bytes from that position, padded with zeros, above the number. */
static inline uint64
sort_item(const ValueTable *table, uint32 number, size_t position)
{
	Bytes value = value_table_get(table, number);
	uint32 digits = 0;

	if (likely(position + sizeof(digits) <= value.length))
		digits = pg_bswap32(load_u32(value.data + position));
	else
		for (size_t i = position; i < position + sizeof(digits); i++)
			digits = digits << BITS_PER_BYTE | (i < value.length ? value.data[i] : 0);
	return (uint64) digits << 32 | number;
}

/* Sorts ascending numbers whose values agree before the position.   */
static void
sort_from(const ValueTable *table, uint32 *numbers, int count, size_t position, int rounds,
		  uint64 *items, uint64 *spare)
{
	if (count <= FEW_VALUES || rounds == 0)
	{
		sort_numbers(numbers, count, table);
		return;
	}
	CHECK_FOR_INTERRUPTS();
	for (int i = 0; i < count; i++)
		items[i] = sort_item(table, numbers[i], position);
	radix_sort(items, spare, count, 32, 32);
	for (int first = 0, end; first < count; first = end)
	{
		for (end = first; end < count && items[end] >> 32 == items[first] >> 32; end++)
			numbers[end] = (uint32) items[end];
		if (end - first > 1)
			sort_from(table, numbers + first, end - first, position + sizeof(uint32), rounds - 1,
					  items + first, spare);
	}
}

static size_t
common_prefix_length(const ValueTable *table)
{
	Bytes first = value_table_get(table, 1);

	for (uint32 number = 2; number <= table->count && first.length > 0; number++)
	{
		Bytes value = value_table_get(table, number);
		size_t shared = 0;

		while (shared < Min(first.length, value.length) && first.data[shared] == value.data[shared])
			shared++;
		first.length = shared;
	}
	return first.length;
}

/* Comparing values would miss the cache each time, so they are radix sorted, four bytes a round. */
uint32 *
value_table_sorted(const ValueTable *table)
{
	uint32 *numbers = palloc_extended(table->count * sizeof(uint32), MCXT_ALLOC_HUGE);
	uint64 *items = palloc_extended((size_t) table->count * 2 * sizeof(uint64), MCXT_ALLOC_HUGE);

	for (uint32 i = 0; i < table->count; i++)
		numbers[i] = i + 1;
	if (table->count > 0)
		sort_from(table, numbers, (int) table->count, common_prefix_length(table), MAX_SORT_ROUNDS,
				  items, items + table->count);
	pfree(items);
	return numbers;
}
