/*
 * groups.c
 *	  Numbers combinations of codes from 0, in the order in which they are first seen.
 */
#include "postgres.h"

#include "common/int.h"
#include "utils/memutils.h"
#include "miscadmin.h"

#include "base/corrupt.h"
#include "scan/groups.h"
#include "storage/cells.h"

#define INITIAL_BITS 8
#define FREE_DENSE_SIZE 1024
#define BUCKETS_PER_LOOKUP 4
#define CHEAP_DENSE_SIZE (1 << 18)
#define GOLDEN_RATIO UINT64CONST(0x9E3779B97F4A7C15)

/* Clearing an array must not cost more than hashing has, or is sure to. */
static bool
is_worth_an_array(const GroupTable *table)
{
	return table->tags_identify &&
		   (double) table->combinations <= FREE_DENSE_SIZE + BUCKETS_PER_LOOKUP * table->lookups &&
		   table->combinations <=
			   Max(CHEAP_DENSE_SIZE, Min(get_hash_memory_limit(), MaxAllocSize) / 16);
}

GroupTable *
groups_create(int key_count, const uint64 *limits, double lookups)
{
	GroupTable *table = palloc0(sizeof(GroupTable));

	table->key_count = key_count;
	table->capacity = 1 << (INITIAL_BITS - 1);
	table->keys = palloc(key_count * sizeof(uint32 *));
	table->tags = palloc(table->capacity * sizeof(uint64));
	table->strides = palloc(key_count * sizeof(uint64));
	table->tags_identify = true;
	table->combinations = 1;
	table->lookups = lookups;
	for (int key = 0; key < key_count; key++)
	{
		table->keys[key] = palloc(table->capacity * sizeof(uint32));
		table->strides[key] = table->combinations;
		table->tags_identify &=
			!pg_mul_u64_overflow(table->combinations, limits[key], &table->combinations);
	}
	for (int key = 0; key < key_count && !table->tags_identify; key++)
		table->strides[key] = key == 0 ? GOLDEN_RATIO : table->strides[key - 1] * GOLDEN_RATIO;
	table->dense_size = is_worth_an_array(table) ? table->combinations : 0;
	table->bucket_bits = INITIAL_BITS;
	table->buckets = palloc0(Max(table->dense_size, 1 << INITIAL_BITS) * sizeof(uint32));
	return table;
}

void
groups_shift(GroupTable *table, int key, uint32 first)
{
	table->origin -= first * table->strides[key];
}

static inline uint32
home_bucket(const GroupTable *table, uint64 tag)
{
	return ((tag ^ (tag >> 32)) * GOLDEN_RATIO) >> (64 - table->bucket_bits);
}

static inline uint32
next_bucket(const GroupTable *table, uint32 bucket)
{
	return (bucket + 1) & ((1U << table->bucket_bits) - 1);
}

static void
grow(GroupTable *table)
{
	table->capacity *= 2;
	table->tags = repalloc_huge(table->tags, table->capacity * sizeof(uint64));
	for (int key = 0; key < table->key_count; key++)
		table->keys[key] = repalloc_huge(table->keys[key], table->capacity * sizeof(uint32));
	if (table->dense_size > 0)
		return;

	pfree(table->buckets);
	table->buckets = MemoryContextAllocExtended(GetMemoryChunkContext(table),
												sizeof(uint32) << ++table->bucket_bits,
												MCXT_ALLOC_HUGE | MCXT_ALLOC_ZERO);
	for (uint32 group = 0; group < table->count; group++)
	{
		uint32 bucket = home_bucket(table, table->tags[group]);

		while (table->buckets[bucket] != 0)
			bucket = next_bucket(table, bucket);
		table->buckets[bucket] = group + 1;
	}
}

static uint32
add_group(GroupTable *table, uint32 *bucket, uint64 tag, uint32 *const *keys, uint32 row)
{
	uint32 group = table->count++;

	*bucket = group + 1;
	table->tags[group] = tag;
	for (int key = 0; key < table->key_count; key++)
		table->keys[key][group] = keys[key][row];
	if (table->count == table->capacity)
		grow(table);
	return group;
}

static bool
has_codes(const GroupTable *table, uint32 group, uint32 *const *keys, uint32 row)
{
	for (int key = 0; key < table->key_count; key++)
		if (table->keys[key][group] != keys[key][row])
			return false;
	return true;
}

/* The bucket that has the combination, or the free one where it belongs. */
static inline uint32 *
bucket_for(const GroupTable *table, uint64 tag, uint32 *const *keys, uint32 row)
{
	if (likely(tag < table->dense_size))
		return &table->buckets[tag];
	if (table->dense_size > 0)
		ereport(ERROR, errcode(ERRCODE_DATA_CORRUPTED), errmsg("stored code is corrupt"),
				errhint_rebuild());
	for (uint32 bucket = home_bucket(table, tag);; bucket = next_bucket(table, bucket))
	{
		uint32 group = table->buckets[bucket] - 1;

		if (table->buckets[bucket] == 0 ||
			(table->tags[group] == tag &&
			 (table->tags_identify || has_codes(table, group, keys, row))))
			return &table->buckets[bucket];
	}
}

static void
make_dense(GroupTable *table)
{
	pfree(table->buckets);
	table->dense_size = table->combinations;
	table->buckets =
		MemoryContextAllocZero(GetMemoryChunkContext(table), table->dense_size * sizeof(uint32));
	for (uint32 group = 0; group < table->count; group++)
		*bucket_for(table, table->tags[group], table->keys, group) = group + 1;
}

void
groups_assign(GroupTable *table, uint32 *const *keys, const uint32 *rows, int count, uint32 *groups)
{
	uint64 tags[BATCH_CELLS];

	table->lookups += count;
	if (table->dense_size == 0 && is_worth_an_array(table))
		make_dense(table);
	for (int i = 0; i < count; i++)
		tags[i] = table->origin;
	for (int key = 0; key < table->key_count; key++)
		for (int i = 0; i < count; i++)
			tags[i] += keys[key][rows[i]] * table->strides[key];
	for (int i = 0; i < count; i++)
	{
		uint32 *bucket = bucket_for(table, tags[i], keys, rows[i]);

		groups[i] =
			likely(*bucket != 0) ? *bucket - 1 : add_group(table, bucket, tags[i], keys, rows[i]);
	}
}

static inline uint32
find_one(const GroupTable *table, uint32 *const *keys, uint32 row)
{
	uint64 tag = table->origin;

	for (int key = 0; key < table->key_count; key++)
		tag += keys[key][row] * table->strides[key];
	return Min(*bucket_for(table, tag, keys, row) - 1, table->count);
}

void
groups_find(const GroupTable *table, uint32 *const *keys, const uint32 *rows, int count,
			uint32 *groups)
{
	for (int i = 0; i < count; i++)
		groups[i] = find_one(table, keys, rows != NULL ? rows[i] : (uint32) i);
}

uint32
groups_find_group(const GroupTable *table, const GroupTable *other, uint32 group)
{
	return find_one(table, other->keys, group);
}
